"""HTML, Markdown, LaTeX and terminal escapes in every field of a log stay text, wherever they are shown."""

import json
import runpy
import socket

import pytest

from tests.browser.looking import click_node, expect, go_to, press
from tests.support.serving import ROOT
from trajdebug import Correction, diagnose
from trajdebug.ingest import (
    Call,
    Evidence,
    Failure,
    Run,
    StateChange,
    StateEdit,
    Step,
    Tool,
    Usage,
    dump_run,
    read_runs,
)

PAGES = list(runpy.run_path(str(ROOT / "app.py"), run_name="pages")["PAGES"])
BOLD = "<b id=made>"
MADE_OF_IT = "#made, .katex, img[src*=bait], a[href*=bait], :is(em, strong):text-is('bait')"


@pytest.fixture
def hostile():
    """Text whose addresses lead to a listener of ours, which nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as bait:
        url = f"http://127.0.0.1:{bait.getsockname()[1]}/bait"
        # Short things first, since labels and summaries are clipped.
        yield (
            f"{BOLD}$a^2$ ![]({url}) **bait** \x1b[31m\u202e </script><!-- `` "
            f"<img src={url} onerror=window.ran=1>\n```\n\n![]({url}) [bait]({url}) $$\\frac12$$ "
            f"\x1b]8;;{url}\x07 <script>window.ran=1</script> '\">"
        )
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()


def hostile_run(text, outcome):
    def step(number, failed):
        arguments = json.dumps({text: text, "id": f"ord_{number}{outcome}"})
        call = Call(
            name=text, arguments=arguments, result=f"Error: {text}" if failed else text, error=failed, id=text
        )
        edits = [StateEdit(path=[text], value=f"{text}{number}")]
        state = StateChange(text=arguments, edits=edits, rejected=text if number == 2 else None)
        said = dict.fromkeys(("actor", "recipient", "observation", "thought", "text", "place"), text)
        return Step(step=number, calls=[call], state=state, usage=Usage(prompt=100 * number), **said)

    steps = [step(number, failed=outcome == "failed" and number > 1) for number in (1, 2, 3)]
    steps.append(Step(step=4, actor=text, parent=3, text=f"Done. {text}", error=text))
    said = dict.fromkeys(("task", "instructions", "model"), text)
    tools = [Tool(name=text, description=text)]
    return Run(outcome=outcome, steps=steps, tools=tools, initial_state={text: text}, warnings=[text], **said)


def read_back(run, name, folder):
    """The run as the readers give it, and its log."""
    (folder / "log.json").write_text(dump_run(run), encoding="utf-8")
    [read] = read_runs(folder / "log.json")
    return read.model_copy(update={"file": name}), dump_run(run).encode()


def assert_only_text(page):
    expect(page.locator(MADE_OF_IT)).to_have_count(0)
    expect(page.locator("[data-testid=stException], .td-fault")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def look_through_viewer(page):
    step = go_to(page, 2)
    for words in (BOLD, "$a^2$ ![](", "**bait**", "\\x1b[31m\\u202e"):
        expect(step).to_contain_text(words)
    press(step, "Rests on")
    expect(page.locator(".panel")).to_contain_text(BOLD)
    press(page, "Filter")
    page.get_by_label("Find in the run").fill("<img src")
    expect(page.locator("mark.target")).to_have_text("<img src")
    press(page, "Low")
    expect(page.locator(".excerpt").first).to_be_visible()
    assert_only_text(page)


def look_at_graph(page):
    page.keyboard.press("Escape")
    click_node(page, "step 4")
    expect(page.locator(".vis-tooltip")).to_contain_text(BOLD)
    assert_only_text(page)


def unfold_everything(app):
    for opener in app.page.locator("[data-testid=stExpander] summary, [role=tab]").all():
        if opener.is_visible():
            opener.click()
            app.settle()
            assert_only_text(app.page)


def test_on_every_page(app, hostile, tmp_path):
    for outcome in ("passed", "failed"):
        run, log = read_back(hostile_run(hostile, outcome), hostile.replace("/", ""), tmp_path)
        app.store.add(run, diagnose(run), original=log, tags=[hostile])
    app.store.save_diagnosis(diagnose(run).model_copy(update={"engine": "model", "model": hostile}))
    app.store.correct(run.id, Correction(note=hostile))
    for name in PAGES:
        page = app.open("" if name == "runs" else name, run=run.id)
        expect(page.get_by_text(BOLD).locator("visible=true").first).to_be_visible()
        assert_only_text(page)
        if name == "timeline":
            press(go_to(page, 1), "Source")
            expect(page.locator(".source")).to_contain_text(BOLD)
            look_through_viewer(page)
            press(page, "Share")
            page.get_by_text("Copy the Markdown").click()
            expect(page.get_by_role("dialog")).to_contain_text(BOLD)
            assert_only_text(page)
        elif name == "lifecycle":
            look_at_graph(page)
        else:
            unfold_everything(app)


def test_in_the_name_of_an_unreadable_upload(app, hostile):
    page = app.open()
    upload = {
        "name": hostile.replace("/", "")[:60],
        "mimeType": "text/plain",
        "buffer": b"{" + hostile.encode(),
    }
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".td-error")).to_contain_text(BOLD)
    assert_only_text(page)


def test_in_the_report(open_report, hostile, tmp_path):
    run, _ = read_back(hostile_run(hostile, "failed"), hostile.replace("/", ""), tmp_path)
    run.failure = Failure(kind="reported", summary=hostile, evidence=[Evidence(source=hostile, text=hostile)])
    page = open_report(run, diagnose(run))
    page.locator(".failure .quote").click()
    expect(page.locator(".row", has_text="How it failed")).to_contain_text(BOLD)
    look_through_viewer(page)
    press(page, "Lifecycle graph")
    look_at_graph(page)
