import pytest
from playwright.sync_api import expect

from tests.browser.looking import press
from tests.support.stories import parcel_story

pytestmark = pytest.mark.browser


def test_the_sender_adds_words_to_mask_and_is_never_told_that_the_report_is_safe(app, tmp_path):
    run, diagnosis = parcel_story()
    run.step(1).text = "Ask Marigold Oyelaran."
    page = app.open("timeline", run=app.add(run, diagnosis))
    press(page, "Share")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("may still hold secrets")
    dialog.get_by_role("combobox").fill("marigold oyelaran")
    dialog.get_by_role("combobox").press("Enter")
    expect(dialog).to_contain_text("[masked text 1], in step 1")
    dialog.get_by_text("Share this run").click()
    with page.expect_download() as download:
        dialog.get_by_text("JSON", exact=True).click()
    download.value.save_as(tmp_path / "shared.json")
    assert "Ask [masked text 1]." in (tmp_path / "shared.json").read_text(encoding="utf-8")
    press(dialog, "Close")
    press(page, "Share")
    expect(dialog).to_contain_text("[masked text 1], in step 1")
