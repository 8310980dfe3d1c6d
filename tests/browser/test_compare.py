from tests.browser.looking import expect
from tests.support.workflows import call, make_run

MARKUP = "<img/src=x.png>![x](x.png)"


def test_a_passing_run_of_the_task_is_offered_and_log_text_stays_text(app):
    failed = app.add(make_run(call("get_order"), call("refund_order", card=MARKUP), outcome="failed"))
    page = app.open("compare", run=failed)
    expect(page.get_by_text("No passing run to compare with")).to_be_visible()
    app.add(make_run(call("get_order"), call("refund_order", card="card_12"), outcome="passed"))
    app.open("compare", run=failed)
    expect(page.get_by_role("heading", name="The runs part at step 2")).to_be_visible()
    expect(page.get_by_text("not a verdict")).to_be_visible()
    expect(page.locator(".td-parts mark")).to_have_text([MARKUP, "card_12"])
    page.get_by_text("Only differences").click()
    expect(page.locator(".td-compare tbody tr")).to_have_count(1)


def test_any_stored_run_can_be_found_and_runs_with_one_label_are_told_apart(app):
    failed = app.add(make_run(call("refund_order", card="card_11"), outcome="failed"))
    for card in ("card_12", "card_13"):
        other = app.add(make_run(call("refund_order", card=card), task="Paint the fence.", outcome="failed"))
    page = app.open("compare", run=failed)
    page.get_by_label("Find any stored run").fill("fence")
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Passing runs").click()
    expect(page.get_by_role("option", name="Paint the fence")).to_have_count(2)
    page.get_by_role("option", name=other).click()
    expect(page.locator(".td-parts mark")).to_have_text(["card_11", "card_13"])
    page.get_by_label("Find any stored run").fill("nothing has this")
    page.keyboard.press("Enter")
    expect(page.get_by_text("is marked as failed")).to_be_visible()
