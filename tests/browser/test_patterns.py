import pandas as pd
import pytest

from trajdebug import import_logs
from trajdebug.ingest import LogFile

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "Error: ![x](http://pictures.invalid/x.png) <b>is bad</b>"


def test_top_mistakes_downloads_and_two_batches(app, chat_log):
    batches = {
        "old": [chat_log(f"Ann {number}") for number in range(4)],
        "new": [chat_log("Bo", tool="refund_order", error=MARKUP)],
    }
    for tag, lines in batches.items():
        import_logs(
            LogFile.from_bytes(f"{tag}.jsonl", "\n".join(lines).encode()), store=app.store, tags=[tag]
        )

    page = app.open("patterns")
    expect(page.get_by_text("5 runs: 5 failed. 2 causes are found in 5 runs.")).to_be_visible()
    expect(page.get_by_text("refund_order").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert pd.read_csv(download.value.path())["runs"].tolist() == [4, 1]

    page.get_by_role("button", name="All 4 runs").click()
    expect(page.get_by_role("dialog").get_by_test_id("stDataFrame")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Close").click()

    page.get_by_text("Two batches").click()
    expect(page.get_by_text("Gone: from 100% (4 runs) to 0% (0 runs)")).to_be_visible()
    page.get_by_role("link", name="An example").first.click()
    page.wait_for_url("**/timeline?run=*")
