"""``trajdebug runs``: list the stored runs."""

import argparse

from trajdebug.cli.filters import add_filter_options, chosen_filter
from trajdebug.cli.output import note, show, show_json
from trajdebug.store import Store, StoredRun
from trajdebug.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a run")
    add_filter_options(parser)


def run(args: argparse.Namespace) -> int:
    store = Store()
    runs = store.runs(chosen_filter(args))
    for stored in runs:
        if args.json:
            show_json(stored.model_dump(mode="json"))
        else:
            show(_line(stored))
    if not runs and not args.json:
        note(
            "No stored run matches." if store.run_ids() else "No runs are stored. Try: trajdebug analyze LOG"
        )
    return 0


def _line(stored: StoredRun) -> str:
    blamed = stored.critical and stored.grounds != "position"
    critical = f"critical {stored.critical}" if blamed else "no step blamed"
    tags = "".join(f"[{tag}] " for tag in stored.tags)
    task = one_line(stored.task_id or stored.task, 60)
    failure = f"  {stored.failure}: {one_line(stored.failure_summary or '', 120)}" if stored.failure else ""
    return (
        f"{stored.run}  {stored.outcome:<7}  {stored.steps:>5} steps  {critical:<15}  "
        f"{one_line(stored.file, 200)}  {tags}{task}{failure}"
    )
