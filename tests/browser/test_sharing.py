from tests.browser.looking import card, expect, press
from tests.support.stories import CRITICAL, RULE, parcel_story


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


def test_sharing_previews_what_is_masked_and_gives_a_page_that_works_offline(app, tmp_path):
    run, diagnosis = parcel_story()
    run.step(1).text = "Her address is ada@example.org."
    page = app.open("timeline", run=app.add(run, diagnosis))
    press(page, "Share")
    expect(page.get_by_role("dialog")).to_contain_text("a…@example.org → [masked e-mail 1], in step 1")
    for label, name in (("Markdown", "shared.md"), ("Offline page", "shared.html")):
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").get_by_text(label).click()
        download.value.save_as(tmp_path / name)
    assert RULE in (tmp_path / "shared.md").read_text(encoding="utf-8")
    # Unlike the shared tab, this one obeys the report's content policy, as a reader's browser will.
    with page.context.browser.new_context(offline=True) as reader:
        report = reader.new_page()
        report.goto((tmp_path / "shared.html").as_uri() + "#step=1")
        expect(card(report, 1)).to_contain_text("Her address is [masked e-mail 1].")
        expect(report.locator(".verdict h2")).to_contain_text(f"Step {CRITICAL}")
        press(report, "Lifecycle graph")
        expect(report.locator(".graph canvas")).to_be_visible()
