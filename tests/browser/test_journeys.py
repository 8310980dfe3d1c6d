"""From an empty store to what went wrong, its step and its lesson, within three clicks of the upload."""

import shutil

import pytest

from tests.browser.looking import expect, press, upload
from tests.support.jobs import FAILED, atif, trial, write
from tests.support.serving import ROOT, WINDOW
from tests.support.sessions import claude_code, edit, keep, say, told_to_use_pnpm

MOST_CLICKS = 3
COUNT_CLICKS = """() => {
    window.clicks = 0;
    addEventListener("click", (event) => (window.clicks += event.isTrusted), { capture: true });
}"""


@pytest.fixture(params=[1280, 800])
def page(app, request):
    app.page.set_viewport_size({**WINDOW, "width": request.param})
    return app.open()


def expect_in_view(*parts):
    for part in parts:
        expect(part.first).to_be_in_viewport()


def export_lesson(page):
    press(page, "Export the lesson")
    expect_in_view(page.get_by_role("button", name="Download Markdown"))
    assert 1 <= page.evaluate("clicks") <= MOST_CLICKS
    with page.expect_download() as download:
        press(page, "Download Markdown")
    return download.value.path().read_text(encoding="utf-8")


def test_one_log(page):
    page.evaluate(COUNT_CLICKS)
    upload(page, {"run.json": (ROOT / "samples/logs/boot-refund.json").read_bytes()})
    expect_in_view(page.locator(".verdict .why"), page.locator(".verdict .quote.commitment"))
    page.locator(".verdict .quote.commitment").click()
    expect_in_view(page.locator(".card.critical mark.commitment"))
    assert "Do: " in export_lesson(page)


def test_one_log_and_how_it_failed(page, tmp_path):
    page.evaluate(COUNT_CLICKS)
    upload(page, {"run.json": write(tmp_path / "run.json", atif("touch /app/reports.csv")).read_bytes()})
    expect(page.locator(".verdict.calm")).to_be_visible()
    press(page, "Say how it failed")
    page.get_by_label("What went wrong").fill(FAILED)
    press(page, "Diagnose again")
    expect(page.locator(".task")).to_contain_text("· failed ·")
    expect_in_view(page.locator(".failure").get_by_text("test_report"), page.locator(".verdict .why"))
    assert "Do: " in export_lesson(page)


def test_an_evaluation_job(page, tmp_path):
    for name, reward in (("totals__a", 0.0), ("totals__b", 0.0), ("other__a", 1.0)):
        trial(tmp_path / "job", name, reward=reward)
    shutil.make_archive(str(tmp_path / "job"), "zip", tmp_path / "job")
    page.evaluate(COUNT_CLICKS)
    upload(page, {"job.zip": (tmp_path / "job.zip").read_bytes()})
    page.get_by_role("link", name="Open the first failure").click()
    expect_in_view(page.locator(".failure").get_by_text("test_report"), page.locator(".verdict .why"))
    assert "Do: " in export_lesson(page)


def test_a_coding_session(app, page):
    """Picking the session is the upload."""
    earlier = ["Tidy the cart", edit("cart.ts", "tidy"), say("Done.")]
    keep(app.home, claude_code, [*earlier, *told_to_use_pnpm("zod")], "long", "/home/dev/shop")
    page.get_by_role("tab", name="Coding sessions").click()
    press(page, "Find my sessions")
    page.get_by_role("button", name="Tidy the cart").click()
    page.evaluate(COUNT_CLICKS)
    expect_in_view(
        page.get_by_text("went wrong"), page.locator(".wrong[open]").get_by_text("npm install zod")
    )
    assert "use pnpm, never npm" in export_lesson(page)


def test_the_open_request_of_a_long_session_is_in_view(app, tmp_path):
    turns = [turn for number in range(25) for turn in told_to_use_pnpm(f"package-{number}")]
    (tmp_path / "long.jsonl").write_text(claude_code(turns))
    run_id = app.add(tmp_path / "long.jsonl")
    step = max(candidate.step for candidate in app.store.diagnosis(run_id).ranking)
    page = app.open("timeline", run=run_id, step=step)
    expect_in_view(page.locator(".episodes h2"), page.locator(".wrong[open]"))
    # An error's lane ends with its request.
    lanes = page.locator(".life").evaluate_all("lanes => lanes.map(lane => parseFloat(lane.style.width))")
    assert max(lanes) < 10
