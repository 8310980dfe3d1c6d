"""Times the Timeline page in Chromium on a generated run, beside AgentDebugX's page for the same log.

python -m benchmarks.page_speed [--steps 2000] [--peer PATH/TO/agentdebug]

For the peer, install ``agentdebugx[ui]==0.5.2`` in an environment of its own. Both servers are warm, the
pages take turns, and each time ends when the frame that shows the result has been painted.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.serving import WINDOW, launch_chromium, serving
from trajdebug import Store, import_logs

VIEWER = "[...document.querySelectorAll('div')].map(d => d.shadowRoot).find(r => r?.querySelector('.card'))"
PEER_READY = r"/\d+ clips/.test(document.body?.innerText ?? '')"
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def generated_log(steps):
    """A stock-keeping agent: about 1 kB a step, and one call in twenty fails."""
    chance = random.Random(steps)
    messages = [{"role": "user", "content": "Check every order, and restock what runs low."}]
    for number in range(steps):
        order = f"ord_{number:05}"
        items = [{"sku": f"sku_{chance.randrange(9999)}", "left": chance.randrange(90)} for _ in range(20)]
        result = json.dumps({"order": order, "items": items, "next": f"ord_{number + 1:05}"})
        tool = chance.choice(["get_order", "check_stock", "restock"])
        call = {"name": tool, "arguments": json.dumps({"order": order})}
        messages += [
            {
                "role": "assistant",
                "content": f"The next one is {order}. I will look at its items and see what runs low.",
                "tool_calls": [{"id": order, "type": "function", "function": call}],
            },
            {
                "role": "tool",
                "tool_call_id": order,
                "content": f"Error: {order} is locked" if chance.random() < 0.05 else result,
            },
        ]
    return {"messages": messages}


def start_peer(servers, peer, log, folder):
    converted, store = folder / "trace.json", folder / "traces.jsonl"
    subprocess.run(
        [peer, "ingest", log, "--trace-id", "run", "--out", converted], check=True, capture_output=True
    )
    store.write_text(json.dumps(json.loads(converted.read_text())) + "\n")
    command = (peer, "serve", "--store-jsonl", store, "--host", "127.0.0.1", "--port")
    return servers.enter_context(serving(folder, command, {"HOME": str(folder)})) + "/trace/run"


def seconds_to_open(page, url, ready):
    page.goto(url, wait_until="commit")
    page.wait_for_function(f"() => Boolean({ready})", polling=25, timeout=300_000)
    return page.evaluate(PAINTED) / 1000


def seconds_from_list(page):
    """From a click on the Runs page, which is how a run is opened once the app is up."""
    page.get_by_role("link", name="Runs").click()
    link = page.locator(".run-list a").first
    link.hover()
    start = link.evaluate("link => (link.click(), performance.now())")
    page.wait_for_function(f"() => Boolean({VIEWER})", polling=25, timeout=300_000)
    return (page.evaluate(PAINTED) - start) / 1000


def seconds_to_enter(page, label, text, done):
    """Type into one of the viewer's fields, and time Enter."""
    script = f"""async ([label, text]) => {{
        const root = {VIEWER}, field = root.querySelector(`[aria-label="${{label}}"]`);
        const start = performance.now();
        field.value = text;
        field.dispatchEvent(new Event("change"));
        field.dispatchEvent(new KeyboardEvent("keydown", {{ key: "Enter" }}));
        return await {PAINTED} - start;
    }}"""
    milliseconds = page.evaluate(script, [label, text])
    page.locator(done).first.wait_for()
    return milliseconds / 1000


def seconds_to_correct(page):
    """From choosing the open step as the critical one until the answer says so."""
    button = page.locator(".card[aria-current]").get_by_role("button", name="This is the real critical step")
    start = button.evaluate("button => (button.click(), performance.now())")
    page.wait_for_function(f"() => Boolean({VIEWER}?.querySelector('.said'))", polling=25)
    seconds = (page.evaluate(PAINTED) - start) / 1000
    # Every round must find the same page: a step that is chosen already has no such button.
    page.get_by_role("button", name="Undo").click()
    page.locator(".said").wait_for(state="detached")
    return seconds


def use_timeline(page, steps, times):
    for step in random.choices(range(1, steps + 1), k=5):
        times["trajdebug: move to a far step"].append(
            seconds_to_enter(page, "Step", str(step), f'.card[data-step="{step}"][aria-current]')
        )
    times["trajdebug: correct the critical step"].append(seconds_to_correct(page))
    times["trajdebug: find"].append(seconds_to_enter(page, "Find in the run", "is locked", "mark.hit"))
    times["trajdebug: open from the list of runs"].append(seconds_from_list(page))


def measure(pages, steps, repeats):
    times = defaultdict(list)
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        for repeat in range(repeats + 1):
            for name, (url, ready) in pages.items():
                with browser.new_context(viewport=WINDOW) as context:
                    for visit in ("empty browser cache", "second visit"):
                        with context.new_page() as page:
                            times[f"{name}: open, {visit}"].append(seconds_to_open(page, url, ready))
                            if name == "trajdebug":
                                use_timeline(page, steps, times)
            if not repeat:
                times.clear()  # that round warmed the servers
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--peer", type=lambda path: Path(path).absolute(), help="AgentDebugX's command")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        folder = Path(name)
        log = folder / "generated.json"
        log.write_text(json.dumps(generated_log(args.steps)))
        [run_id] = import_logs([log], store=Store(folder)).run_ids
        pages = {"trajdebug": (f"{servers.enter_context(serving(folder))}/timeline?run={run_id}", VIEWER)}
        if args.peer:
            pages["AgentDebugX"] = (start_peer(servers, args.peer, log, folder), PEER_READY)
        print(f"{args.steps:,} steps, {log.stat().st_size / 1e6:.1f} MB; seconds, median (best to worst)")
        for what, seconds in sorted(measure(pages, args.steps, args.repeats).items()):
            print(f"{what:<42}{statistics.median(seconds):6.2f}  ({min(seconds):.2f} to {max(seconds):.2f})")


if __name__ == "__main__":
    main()
