"""From a first start to an exported lesson, and looking after the stored runs."""

import json
import re
import zipfile

from tests.browser.looking import click_node, expect, expect_at, press, upload
from tests.support.stories import diagnosis_of, parcel_run
from trajdebug import Correction, diagnose
from trajdebug.hosting import APP_ROOT
from trajdebug.ingest import read_runs


def test_upload_read_the_critical_step_click_through_and_download_the_snippet(app):
    log = APP_ROOT / "samples/logs/invoice-rounding.json"
    critical = diagnose(read_runs(log)[0]).critical
    page = app.open("timeline")
    expect(page.get_by_text("No runs yet")).to_be_visible()
    page.get_by_role("link", name="Go to Runs").click()
    upload(page, {log.name: log.read_bytes()})

    expect(page.locator(".verdict h2")).to_contain_text(f"Step {critical.step}")
    expect(page.locator(".why")).to_have_text(critical.summary)
    page.locator(".verdict .quote.reference").click()
    expect_at(page, critical.reference.step)

    page.get_by_role("link", name="Lifecycle graph").click()
    click_node(page, "end")
    click_node(page, f"step {critical.step}")
    expect_at(page, critical.step)

    page.get_by_role("link", name="Memory").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Markdown").first.click()
    assert critical.commitment.text in download.value.path().read_text(encoding="utf-8")


def test_a_first_start_offers_samples_and_a_log_can_be_pasted(app, chat_log):
    page = app.open()
    page.get_by_role("button", name="A small evaluation").click()
    expect(page.locator(".run-list tbody tr")).to_have_count(4)
    page.get_by_role("link", name="Open the first failure").click()
    expect(page.locator(".task")).to_contain_text("postage")
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("tab", name="Paste").click()
    page.get_by_label("Log text").fill(chat_log("Noor"))
    press(page, "Diagnose")
    expect(page.locator(".task")).to_contain_text("I am Noor")


def test_unreadable_uploads_are_named_and_the_others_still_load(app, chat_log):
    page = app.open()
    upload(
        page,
        {
            "empty.json": b"",
            "photo.bin": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
            "good.json": chat_log("Ida").encode(),
        },
    )
    expect(page.locator(".td-error")).to_contain_text(re.compile(r"empty\.json: .*empty"))
    expect(page.locator(".td-error")).to_contain_text(re.compile(r"photo\.bin: .*binary"))
    page.get_by_role("link", name="I am Ida").click()
    expect(page.locator(".task")).to_contain_text("I am Ida")


def test_stored_runs_are_paged_searched_tagged_exported_and_deleted(app):
    for number in range(52):
        run = parcel_run(id=f"r{number}", file=f"day-{number}.json", task=f"Send parcel no{number}.")
        app.add(run, diagnosis_of(run))
    app.store.correct("r1", Correction(critical=2))
    page = app.open()
    rows = page.locator(".run-list tbody tr")
    expect(rows).to_have_count(50)
    page.get_by_test_id("stPagination").get_by_text("2", exact=True).click()
    expect(rows).to_contain_text(["Step 2corrected", "No step to blame was found"])
    with page.expect_download() as download:
        press(page, "Export 1 correction")
    assert json.loads(zipfile.ZipFile(download.value.path()).read("labels.jsonl"))["step"] == 2

    page.get_by_placeholder("Search the text").fill("no17.")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    page.get_by_label("Tick day-17.json").check()
    press(page, "Tag…")
    page.get_by_placeholder("such as: nightly").fill("odd")
    press(page, "Add to 1 run")
    expect(rows.locator(".tag")).to_have_text("odd")
    page.get_by_label("Tick day-17.json").check()
    press(page, "Delete…")
    press(page, "Delete 1 run")
    expect(page.get_by_text("No run matches")).to_be_visible()
    assert len(app.store.run_ids()) == 51
