from pathlib import Path

from tests.browser.looking import expect
from tests.state.building import episode, turn

LOGS = Path(__file__).parents[2] / "samples/logs"


def test_it_opens_on_the_bad_write_and_steps_through_the_state(app):
    page = app.open("state", run=app.add(LOGS / "kitchen-pass.jsonl"))
    expect(page.get_by_role("alert")).to_contain_text("Critical step. The patch drops “peanut”")
    expect(page.get_by_test_id("stCode").first).to_contain_text('- avoid.table_4: "peanut"')
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text("removed")
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2)
    page.get_by_role("button", name="Next change").click()
    expect(page.get_by_text("State after step 8")).to_be_visible()
    page.get_by_role("button", name="Critical step").click()
    expect(page.get_by_text("State after step 7")).to_be_visible()


def test_a_run_without_state_shows_its_context_cost(app):
    page = app.open("state", run=app.add(LOGS / "boot-refund.json"))
    expect(page.get_by_text("no explicit state")).to_be_visible()
    expect(page.get_by_text("The total grows quadratically")).to_be_visible()


def test_a_rolled_back_patch_stays_text(app):
    markup = "![x](picture.png) <b>bold</b>"
    run = episode({markup: markup}, turn(markup, {markup: None}, validation_error=markup))
    page = app.open("state", run=app.add(run), step=1)
    expect(page.get_by_text(f"The patch was rolled back: {markup}")).to_be_visible()
    expect(page.locator("img[src*='picture.png']")).to_have_count(0)
