import pytest

from tests.support.workflows import call, make_run

expect = pytest.importorskip("playwright.sync_api").expect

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
