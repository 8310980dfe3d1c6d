from pathlib import Path

import pytest

from trajdebug import Memory

expect = pytest.importorskip("playwright.sync_api").expect

LOGS = Path(__file__).parents[2] / "samples/logs"


def test_a_snippet_is_edited_downloaded_and_recalled(start_app):
    app = start_app()
    run = app.add(LOGS / "boot-refund.json")
    memory = Memory(app.store)
    page = app.open("memory", run=run)
    expect(page.get_by_text(memory.snippet(run).mistake).first).to_be_visible()

    advice = "Read the ![policy](/x.png) *before* a refund."
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_role("textbox", name="Do").fill(advice)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".td-strong", has_text=advice)).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Markdown").click()
    assert advice in Path(download.value.path()).read_text()

    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_text("approved: a person confirmed it")).to_be_visible()
    page.get_by_role("textbox", name="A new task").fill(app.store.run(run).task)
    page.keyboard.press("Enter")
    expect(page.locator(".td-strong", has_text=advice)).to_have_count(3)

    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_text("No lesson fits this task")).to_be_visible()
    assert memory.counts() == {"retired": 1}
