import json

from tests.browser.looking import expect
from tests.model.scripted import ModelServer
from tests.support.replaying import REFUND, careful_when_told, runner


def test_one_step_is_started_cancelled_and_read(app):
    with ModelServer() as server:
        server.policy = careful_when_told("An earlier attempt")
        server.open.clear()
        (app.home / "model.json").write_text(json.dumps({"model": "openai/x", "api_base": server.url}))
        run = app.add(REFUND)
        page = app.open("replay", run=run)
        page.get_by_role("combobox", name="Step to replay").click()
        turns = [step for step in app.store.run(run).steps if step.role == "agent"]
        expect(page.get_by_role("option")).to_have_count(len(turns))
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Replay this step").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        server.open.set()
        page.get_by_role("button", name="Replay this step").click()
        expect(page.get_by_text("The mistake came back in 8 of 8")).to_be_visible()
        expect(page.get_by_text("clearly less often")).to_be_visible()
        app.settle()


def test_a_search_is_started_stopped_carried_on_and_read(app, tmp_path):
    (tmp_path / "hold").touch()
    run = app.add(REFUND)
    page = app.open("replay", run=run)
    page.get_by_role("tab", name="To the end").click()

    def start():
        page.get_by_role("textbox", name="Your runner's command").fill(runner(tmp_path, 7))
        page.get_by_text("My runner works on a copy").click()
        page.get_by_role("button", name="Start the search").click()

    try:
        start()
        expect(page.get_by_text("4 trials of at most 100")).to_be_visible()
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_text("The search was stopped")).to_be_visible()
    finally:
        (tmp_path / "hold").unlink()
    app.settle()
    page.get_by_text("New search").click()
    start()
    expect(page.get_by_text("Step 7 is confirmed")).to_be_visible()
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    app.settle()
    expect(app.open("timeline", run=run).get_by_text("proved by replay").first).to_be_visible()
    app.settle()
