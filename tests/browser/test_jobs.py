"""From an uploaded job to a failure and its step, and what the Runs page keeps."""

import shutil

from tests.browser.looking import expect, press, upload
from tests.support.jobs import BROKEN, FAILED, atif, trial, write


def test_a_zipped_job_leads_from_the_list_to_a_failure(app, tmp_path):
    job = tmp_path / "job"
    trial(job, "totals__a")
    trial(job, "offline__a", output=BROKEN)
    trial(job, "other__a", reward=1.0)
    shutil.make_archive(str(job), "zip", job)
    page = app.open()
    upload(
        page, {"job.zip": (tmp_path / "job.zip").read_bytes(), **{f"bad-{n}.json": b"" for n in range(12)}}
    )
    rows = page.locator(".run-list tbody tr")
    expect(rows).to_have_count(3)
    expect(rows.filter(has_text="offline")).to_contain_text("The checker or the machine broke")
    rows.filter(has_text="test_report failed").get_by_role("link").click()
    expect(page.locator(".verdict")).to_contain_text("/app/report.csv is missing")

    page.get_by_role("link", name="Runs").click()
    expect(page.locator(".td-success")).to_contain_text("1 passed, 1 failed, 1 not judged")
    expect(page.locator(".td-error")).to_contain_text("bad-11.json")
    press(page, "Dismiss")
    expect(page.locator(".td-error")).to_have_count(0)

    page.set_viewport_size({"width": 480, "height": 800})
    widths = rows.first.locator("td:visible").evaluate_all("cells => cells.map(cell => cell.offsetWidth)")
    assert len(widths) == 4
    assert min(widths[1:]) > 100


def test_saying_how_a_run_failed_diagnoses_it_again(app, tmp_path):
    run_id = app.add(write(tmp_path / "run.json", atif("touch /app/reports.csv")))
    page = app.open("timeline", run=run_id)
    page.locator(".st-key-run-bar").get_by_role("button", name="Say how it failed").click()
    page.get_by_label("What went wrong").fill(FAILED)
    press(page, "Diagnose again")
    expect(page.locator(".verdict")).to_contain_text("test_report")
    assert app.store.run(run_id).failure.kind == "tests"


def test_the_search_covers_tags_and_is_kept_and_the_open_run_can_be_deleted(app, tmp_path):
    app.add(write(tmp_path / "stays.json", atif("ls", task="List the files.")))
    goes = app.add(write(tmp_path / "goes.json", atif("pwd", task="Name the folder.")))
    app.store.tag([goes], ["nightly"])
    page = app.open()
    rows = page.locator(".run-list tbody tr")
    page.get_by_placeholder("Search the text").fill("nightly")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(page.locator(".task")).to_contain_text("Name the folder.")
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_placeholder("Search the text")).to_have_value("nightly")

    page.get_by_label("Tick goes.json").check()
    press(page, "Tag…")
    press(page, "Add to 1 run")
    expect(page.get_by_text("Type a name for the tag.")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Delete…")
    press(page, "Delete 1 run")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_role("link", name="Timeline").click()
    expect(page.locator(".task")).to_contain_text("List the files.")
