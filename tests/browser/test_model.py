import json

import pytest

from tests.browser.looking import expect
from tests.model.programs import answer_for, calls_to, install, real_run
from tests.model.scripted import VERDICT, ModelServer, fails, train_run

KEY = "typed-key-0042"


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


def choose_model(app, model, run_id):
    page = app.open("model", run=run_id)
    page.get_by_role("radio", name="API key or server").click()
    page.get_by_role("textbox", name="Model", exact=True).fill("openai/local")
    page.get_by_role("textbox", name="API base").fill(model.url)
    page.locator("input[type=password]").fill(KEY)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    return page


def send(page):
    expect(page.get_by_text("Estimate: 1 request")).to_be_visible()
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
    expect(page.get_by_text("Waiting for a reply from 127.0.0.1")).to_be_visible()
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


def test_every_edit_is_saved_and_a_cap_can_be_cleared(app, model):
    page = choose_model(app, model, app.add(train_run()))
    page.get_by_text("Method and limits").click()
    for typed, saved in (("2", 2), ("3", 3), ("", None)):
        page.get_by_label("Dollars a run, at most").fill(typed)
        page.get_by_role("textbox", name="Model", exact=True).fill(f"ollama_chat/m{typed}")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text(f"to ollama_chat/m{typed},")).to_be_visible()
        assert json.loads((app.home / "model.json").read_text())["max_cost"] == saved


def test_a_real_run_is_diagnosed_by_copy_and_paste(app, corpus):
    run = real_run(corpus)
    page = app.open("timeline", run=app.add(run))
    page.get_by_role("button", name="Diagnose with a model").click()
    page.get_by_role("button", name="Copy the prompt").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert f'<step number="{len(run.steps)}"' in page.evaluate("navigator.clipboard.readText()")

    page.get_by_label("The reply").fill("I think it was the third step.")
    page.get_by_role("button", name="Use this reply").click()
    expect(page.get_by_text("could not be used")).to_be_visible()
    answer = answer_for(run)
    page.get_by_label("The reply").fill(
        f"Sure!\n```json\n{json.dumps(answer, indent=2)}\n```\nAnything else?"
    )
    page.get_by_role("button", name="Use this reply").click()
    expect(page.get_by_text("The reply is checked and stored.")).to_be_visible()
    (stored,) = [found for found in app.store.diagnoses(run.id) if found.engine == "model"]
    assert stored.critical.step == answer["evidence"]["step"]
    assert stored.critical.commitment.text == answer["evidence"]["commitment"]


def test_a_client_on_the_path_comes_first_and_starts_only_when_asked(app):
    install(app.home, "claude", f"print({json.dumps({'result': json.dumps(VERDICT)})!r})")
    page = app.open("model", run=app.add(train_run(run_id="client")))
    ask = page.get_by_role("button", name="Ask Claude Code")
    expect(ask).to_be_visible()
    assert calls_to(app.home) == []
    ask.click()
    expect(page.get_by_text("Claude Code has diagnosed this run")).to_be_visible()
    assert calls_to(app.home)[0]["arguments"][:3] == ["-p", "--tools", ""]
