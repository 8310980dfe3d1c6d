import pytest

from tests.model.scripted import ModelServer, fails, train_run

expect = pytest.importorskip("playwright.sync_api").expect

KEY = "typed-key-0042"


@pytest.fixture
def model(app):
    with ModelServer() as server:
        yield server
    (app.home / "model.json").unlink(missing_ok=True)


def choose_model(app, model, run_id):
    page = app.open("model", run=run_id)
    page.get_by_role("textbox", name="Model", exact=True).fill("openai/local")
    page.get_by_role("textbox", name="API base").fill(model.url)
    page.locator("input[type=password]").fill(KEY)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    return page


def send(page):
    page.get_by_role("button", name="Diagnose with a model").click()
    expect(page.get_by_text("Estimate: 2 requests")).to_be_visible()
    page.get_by_role("button", name="Send to").click()


def test_a_diagnosis_outlives_a_reload_and_is_kept_beside_the_rules(app, model):
    run_id = app.add(train_run())
    page = choose_model(app, model, run_id)
    assert model.requests == []
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_text("answered in")).to_be_visible()
    assert "Lyon" not in str(model.requests)

    model.open.clear()
    send(page)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page = app.open("model", run=run_id)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    model.open.set()
    expect(page.get_by_text("It booked a business seat.")).to_be_visible()

    assert [diagnosis.engine for diagnosis in app.store.diagnoses(run_id)] == ["model", "rules"]
    assert set(model.keys) == {f"Bearer {KEY}"}
    assert not [file for file in app.home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_cancel_and_a_failure_are_said_and_store_nothing(app, model):
    run_id = app.add(train_run(run_id="other"))
    page = choose_model(app, model, run_id)
    model.open.clear()
    send(page)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()

    model.open.set()
    model.policy = lambda body: fails(401, "bad key")
    send(page)
    expect(page.get_by_text("rejected the API key")).to_be_visible()
    assert [diagnosis.engine for diagnosis in app.store.diagnoses(run_id)] == ["rules"]
