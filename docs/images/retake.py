"""Takes the pictures in docs/images/ from the samples: python -m docs.images.retake"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support.serving import ROOT, WINDOW, launch_chromium, serving
from trajdebug import Store, import_logs

IMAGES = ROOT / "docs" / "images"
FIRST_TRIAL = "fix-postage__try1"


def save(page, name):
    page.mouse.move(0, 0)
    page.locator("[data-test-script-state=notRunning]").wait_for()
    page.wait_for_timeout(1500)  # fonts, and the dialog's fade
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        IMAGES / name, optimize=True
    )


def take_pictures(page, url, run_ids):
    def visit(name, sample):
        page.goto(f"{url}/{name}?run={run_ids[sample]}")
        page.locator(".card").first.wait_for()

    page.goto(url)
    page.locator(".run-list").wait_for()
    save(page, "runs.png")

    visit("timeline", FIRST_TRIAL)
    page.get_by_role("button", name="Share").wait_for()
    save(page, "timeline.png")

    visit("lifecycle", "invoice-rounding")
    page.locator(".graph canvas").wait_for()
    save(page, "lifecycle.png")


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        store = Store(home)
        import_logs([ROOT / "samples" / "logs", ROOT / "samples" / "job"], store=store)
        run_ids = {Path(row.file).stem: row.run for row in store.runs()}
        run_ids[FIRST_TRIAL] = next(row.run for row in store.runs() if FIRST_TRIAL in row.file)
        with serving(Path(home)) as url, launch_chromium(playwright) as browser:
            page = browser.new_page(viewport=WINDOW)
            page.set_default_timeout(90_000)
            take_pictures(page, url, run_ids)


if __name__ == "__main__":
    main()
