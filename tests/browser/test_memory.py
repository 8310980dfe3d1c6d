from pathlib import Path

from tests.browser.looking import expect
from trajdebug import Correction, Memory, Store, export_lessons, import_logs
from trajdebug.ingest import LogFile
from trajdebug.memory.files import read_lessons

LOGS = Path(__file__).parents[2] / "samples/logs"


def test_a_snippet_is_edited_downloaded_and_recalled(app):
    run = app.add(LOGS / "boot-refund.json")
    memory = Memory(app.store)
    page = app.open("memory", run=run)
    expect(page.get_by_text(memory.snippet(run).mistake.replace("`", "")).first).to_be_visible()

    advice = "Read the ![policy](/x.png) *before* a refund."
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_role("textbox", name="Do").fill(advice)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".td-strong", has_text=advice)).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Markdown").click()
    assert advice in Path(download.value.path()).read_text()

    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_text("· approved: a person confirmed it")).to_be_visible()
    page.get_by_role("textbox", name="A new task").fill(app.store.run(run).task)
    page.keyboard.press("Enter")
    expect(page.locator(".td-strong", has_text=advice)).to_have_count(3)

    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_text("No lesson fits this task")).to_be_visible()
    assert memory.counts() == {"retired": 1}


def test_two_tabs_a_merge_an_import_and_a_deleted_run(app, chat_log, browser_context):
    logs = "\n".join([chat_log("Ann"), chat_log("Bo", tool="refund_order", error="Error: over the limit")])
    run, _ = import_logs(LogFile.from_bytes("log.jsonl", logs.encode()), store=app.store).run_ids
    memory = Memory(app.store)
    page, other = app.open("memory", run=run), browser_context.new_page()
    other.goto(page.url)
    for tab, words in ((page, "First tab."), (other, "Second tab.")):
        tab.get_by_role("button", name="Edit").first.click()
        tab.get_by_role("textbox", name="Do").fill(words)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".td-strong", has_text="First tab.").first).to_be_visible()
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_text("Someone has changed Do meanwhile, to “First tab.”")).to_be_visible()
    assert memory.snippet(run).advice == "First tab."
    other.get_by_role("button", name="Save").click()
    expect(other.locator(".td-strong", has_text="Second tab.").first).to_be_visible()
    other.close()

    app.store.delete(run)
    page = app.open("memory", run=run)
    expect(page.get_by_text("The run that was open is not here any more.")).to_be_visible()
    first, second = memory.lessons()
    page.get_by_test_id("stDataFrame").first.scroll_into_view_if_needed()
    box = page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.click(box["x"] + 16, box["y"] + 18, delay=100)  # the tick box for all rows, drawn on a canvas
    page.get_by_test_id("stRadio").get_by_text(second.id).click()
    app.settle()
    page.get_by_role("button", name="Merge these 2").click()
    expect(page.get_by_role("button", name="Undo the merge")).to_be_visible()
    assert [(each.id, each.merged) for each in memory.lessons()] == [(second.id, [first.id])]

    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_text("This run's lesson is retired")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as JSONL").click()
    data = download.value.path().read_bytes() + b'{"id": "mine", "advice": "Look first."}\n'
    page.get_by_role("button", name="Import", exact=True).click()
    page.locator("input[type=file]").set_input_files(
        {"name": "x.jsonl", "mimeType": "text/plain", "buffer": data}
    )
    expect(page.get_by_text("x.jsonl")).to_be_visible()
    app.settle()
    page.get_by_role("button", name="Import lessons").click()
    expect(page.get_by_text("Read 2 lessons, 1 of them new.")).to_be_visible()


def test_typed_words_stay_with_their_mistake_through_corrections_deletions_and_splits(
    app, chat_log, tmp_path
):
    team = Memory(Store(tmp_path))
    refused = chat_log("Cy", tool="refund_order", error="Error: over the limit")
    logs = "\n".join([chat_log("Ann"), chat_log("Bo"), chat_log("Di"), refused]).encode()
    ann, bo, *_ = import_logs(LogFile.from_bytes("log.jsonl", logs), store=team.store).run_ids
    first, second = team.lessons()
    team.edit(first.id, advice="Typed by the team.")
    team.merge(first.id, second.id)
    memory = Memory(app.store)
    memory.add(read_lessons(export_lessons(team.lessons(), "jsonl").encode(), "team.jsonl"))
    for run in (ann, bo):
        app.add(team.store.run(run))
    typed = app.page.locator(".td-strong", has_text="Typed by the team.")

    app.store.delete(ann)
    page = app.open("memory", run=bo)
    expect(typed).to_have_count(2)  # as this run's lesson, and in the list

    app.store.correct(bo, Correction(critical=2, note="It gave up too soon."))
    app.open("memory", run=bo)
    expect(page.get_by_text("It gave up too soon").first).to_be_visible()
    assert memory.snippet(bo).advice != "Typed by the team."

    app.store.delete(bo)
    app.open("memory")
    expect(typed).to_have_count(1)
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_role("textbox", name="Do").fill("")
    page.get_by_role("button", name="Save").click()
    expect(typed).to_have_count(0)
    page.get_by_role("button", name="Undo the merge").click()
    expect(page.get_by_role("button", name="Undo the merge")).to_have_count(0)
    assert {lesson.advice for lesson in memory.lessons()} == {first.advice, second.advice}
