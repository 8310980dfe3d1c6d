"""Times trajdebug without a model, beside agentdebugx 0.5.2, on long runs and on a large store.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install agentdebugx==0.5.2
    python -m benchmarks.speed CORPUS --peer /tmp/peer [--only peer cores growth store]

It needs Linux, and for the pages Playwright and Chromium. Both tools get the same files, turn by turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.inputs.timed_logs import ROOT, corpus_files, write_copies, write_long_runs, write_plain
from tests.support.serving import launch_chromium, serving
from trajdebug import RunFilter, Store

OURS = [sys.executable, "-m", "trajdebug"]
PEER_OPTIONS = ["--mode", "heuristic", "--attributor", "heuristic", "--recovery", "reflexion"]
LAST_DRAWN = {"Patterns": "[data-testid=stDownloadButton]", "Runs": "tbody tr"}
LIBRARY_LOOP = """
import sys, time
{setup}
work(sys.argv[1])
start = time.process_time()
for file in sys.argv[1:]:
    work(file)
print(time.process_time() - start)
"""
ONE_RUN = """
import gc, re, sys, time
from trajdebug.batch import Batch
gc.set_threshold(150_000)
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
list(Batch(sys.argv[1]))
start, base = time.process_time(), peak()
(result,) = Batch(sys.argv[2])
print(result.diagnosis.steps, time.process_time() - start, peak() - base)
"""
OUR_SETUP = """import trajdebug; from trajdebug.ingest import read_runs
work = lambda file: trajdebug.diagnose(read_runs(file)[0])"""
PEER_SETUP = """import agentdebug; pipeline = agentdebug.DiagnosePipeline.local_default()
work = lambda file: pipeline.run(agentdebug.convert_file(file))"""


def environment(home: Path) -> dict[str, str]:
    """Bytecode is cached, as it is for any package that pip installs."""
    return {**os.environ, "TRAJDEBUG_HOME": str(home), "PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}


def timed(command: list, *, one_core: bool = False) -> float:
    """Wall time of a command, in a new working folder and with a new store."""
    pin = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if one_core else None
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        subprocess.run(
            command, cwd=home, env=environment(Path(home)), check=True, capture_output=True, preexec_fn=pin
        )
        return time.perf_counter() - start


def cpu_time(command: list) -> float:
    """Of a command on one core. Other work on the machine disturbs it less than it does the wall time."""
    start = os.times()
    timed(command, one_core=True)
    end = os.times()
    return end.children_user + end.children_system - start.children_user - start.children_system


def side_by_side(title: str, first: Callable[[], float], second: Callable[[], float], repeats: int) -> None:
    """The best time of each, since other work on the machine can only add to it."""
    times = [(first(), second()) for _ in range(repeats)]
    left, right = (min(column) for column in zip(*times, strict=True))
    print(f"{title:<52} {left:7.2f} s {right:7.2f} s {left / right:6.2f} x", flush=True)


def library_time(python: str | Path, setup: str, files: list[Path]) -> float:
    command = [python, "-c", LIBRARY_LOOP.format(setup=setup), *files]
    return float(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)


def time_peer(files: list[Path], scratch: Path, args: argparse.Namespace) -> None:
    plain = write_plain(files, folder := scratch / "plain")
    peer, one = (
        args.peer.absolute() / "bin",
        sorted(plain, key=lambda file: file.stat().st_size)[len(plain) // 2],
    )
    print(f"{'CPU time':<52} trajdebug      peer")
    side_by_side(
        "Cold start, the run of median size, new store",
        lambda: cpu_time([*OURS, "analyze", one, "--json"]),
        lambda: cpu_time([peer / "agentdebug", "diagnose", one, *PEER_OPTIONS]),
        3 * args.repeats,
    )
    side_by_side(
        f"{len(plain)} runs on one core, command, results kept",
        lambda: cpu_time([*OURS, "analyze", folder, "--json"]),
        lambda: cpu_time(
            [peer / "agentdebug", "batch", "diagnose", folder, *PEER_OPTIONS, "--out-dir", "out"]
        ),
        args.repeats,
    )
    side_by_side(
        f"{len(plain)} runs on one core, library",
        lambda: library_time(sys.executable, OUR_SETUP, plain),
        lambda: library_time(peer / "python", PEER_SETUP, plain),
        args.repeats,
    )


def time_cores(files: list[Path], scratch: Path, args: argparse.Namespace) -> None:
    print(f"{'':<52}  one core two cores")
    for runs in (len(files), 5 * len(files)):
        write_copies(files, folder := scratch / f"cores-{runs}", runs)
        command = [*OURS, "analyze", folder, "--json", "--jobs"]
        side_by_side(
            f"{runs:,} runs, command, results kept",
            lambda command=command: timed([*command, "1"], one_core=True),
            lambda command=command: timed([*command, "2"]),
            args.repeats,
        )


def cost_of(log: Path, repeats: int) -> tuple[float, ...]:
    """The steps of one run, and the least CPU seconds and MB that it takes beyond start-up."""
    command = [sys.executable, "-c", ONE_RUN, ROOT / "samples/logs/boot-refund.json", log]
    outputs = [
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout for _ in range(repeats)
    ]
    return tuple(min(map(float, column)) for column in zip(*map(bytes.split, outputs), strict=True))


def time_growth(files: list[Path], scratch: Path, args: argparse.Namespace) -> None:
    sizes = [write_long_runs(files, scratch, steps) for steps in (2_000, 20_000)]
    print("From 2,000 to 20,000 steps; the factors are scaled to exactly ten times the steps")
    for name in sizes[0]:
        short, long = (cost_of(logs[name], min(args.repeats, 3)) for logs in sizes)
        scale = 10 * short[0] / long[0]
        print(
            f"{name:<18} {short[1]:5.2f} to {long[1]:5.2f} s {scale * long[1] / short[1]:5.1f} x    "
            f"{short[2]:4.0f} to {long[2]:4.0f} MB {scale * long[2] / short[2]:5.1f} x",
            flush=True,
        )


def watched(command: list, home: Path) -> tuple[float, float]:
    """Seconds, and the peak MB that the command and its workers hold together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=environment(home), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6


def time_store(files: list[Path], scratch: Path, args: argparse.Namespace) -> None:
    for runs in (args.runs // 10, args.runs):
        write_copies(files, folder := scratch / f"copies-{runs}", runs)
        store = Store(home := scratch / f"home-{runs}")
        command = [*OURS, "analyze", folder, "--json"]
        seconds, peak = watched(command, home)
        size = store.path.stat().st_size / 1e6
        stored = len(store.run_ids())
        print(f"{stored:,} runs stored: {seconds:.0f} s, {peak:.0f} MB of memory, a file of {size:.0f} MB")
    print(f"The same command again: {watched(command, home)[0]:.1f} s")
    for title, action in {
        "Search for a word that no run has": lambda: store.run_ids(RunFilter(search="quixotic")),
        "Delete one run": lambda: store.delete(store.run_ids()[0]),
    }.items():
        start = time.perf_counter()
        action()
        print(f"{title}: {time.perf_counter() - start:.1f} s", flush=True)
    time_pages(home, args.repeats)


def time_pages(home: Path, repeats: int) -> None:
    """From a click in the menu until the page has finished. The first visit also loads the page's code."""
    from playwright.sync_api import sync_playwright

    idle = "[data-testid=stApp][data-test-script-state=notRunning]"
    times: dict[str, list[float]] = {name: [] for name in LAST_DRAWN}
    with serving(home, env=environment(home)) as url, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.goto(f"{url}/model")
        page.get_by_role("heading", name="Model", exact=True).wait_for(timeout=120_000)
        for name in [*times] * (repeats + 1):
            page.locator(idle).wait_for()
            start = time.perf_counter()
            page.get_by_role("link", name=name, exact=True).first.click()
            page.locator(LAST_DRAWN[name]).first.wait_for(state="attached")
            page.locator(idle).wait_for()
            times[name].append(time.perf_counter() - start)
    for name, (first, *later) in times.items():
        print(f"{name} page: {first:.1f} s on the first visit, then {median(later):.1f} s")


PARTS = {"peer": time_peer, "cores": time_cores, "growth": time_growth, "store": time_store}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a folder of folders of chat logs, one run a .json file")
    parser.add_argument("--peer", type=Path, help="a virtual environment that holds agentdebugx")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--runs", type=int, default=10_000, help="the size of the large store")
    args = parser.parse_args()
    if "peer" in args.only and not args.peer:
        parser.error("give --peer, or leave that part out with --only")
    files = corpus_files(args.corpus.absolute())
    for part in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](files, Path(scratch), args)
        print()


if __name__ == "__main__":
    main()
