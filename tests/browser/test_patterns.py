import json

import pandas as pd

from tests.browser.looking import expect
from tests.model.programs import calls_to, install
from trajdebug import RunFilter, import_logs
from trajdebug.ingest import LogFile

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


def test_a_model_answers_a_question_and_words_a_lesson(app, chat_log):
    (run,) = import_logs(LogFile.from_bytes("log.json", chat_log("Ann").encode()), store=app.store).run_ids
    quote = {"step": 2, "quote": "that did not work"}
    words = {"applies_when": "Always.", "advice": "Look the order up.", "mistake": "It did not."}
    reply = {"answer": "yes", **quote, **words, "true_of": [{"run": 1, **quote}]}
    install(app.home, "claude", f"print({json.dumps({'result': json.dumps(reply)})!r})")

    page = app.open("patterns")
    page.get_by_role("radio", name="Ask").click()
    for label, text in (("Tag each yes with", "sorry"), ("A question with a yes or a no", "Was it sorry?")):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
        app.settle()
    expect(page.get_by_text("Estimate: 1 request")).to_be_visible()
    assert calls_to(app.home) == []
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_text("1 run: 1 yes.")).to_be_visible()
    assert app.store.run_ids(RunFilter(tags=["sorry"])) == [run]
    remembered = json.loads((app.home / "model-commands.json").read_text())
    assert remembered["commands"]["claude"]["max_tokens"] is None  # the cap was for this question alone

    page = app.open("memory")
    page.get_by_role("button", name="Refine with a model").click()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Worded 1 lesson.")).to_be_visible()
    expect(page.locator(".td-strong", has_text=words["advice"])).to_have_count(2)
