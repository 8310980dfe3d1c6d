"""``trajdebug steps``: show what was read from logs, without diagnosing or storing it."""

import argparse

from trajdebug.cli.output import complain, note, show, show_json
from trajdebug.ingest import (
    DETAILS,
    Detail,
    ImportSummary,
    LogError,
    Run,
    read_all,
    render_step,
    step_records,
    unknown_format,
)
from trajdebug.text import clip

_OPENING_LENGTH = {"medium": 600, "low": 200}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a log, a folder, an archive, or - for stdin"
    )
    parser.add_argument(
        "--detail", choices=DETAILS, help="how much of each step to show (default: medium; high with --json)"
    )
    parser.add_argument("--format", metavar="NAME", help="read as this format instead of detecting it")
    parser.add_argument("--json", action="store_true", help="print a JSON object a run")


def run(args: argparse.Namespace) -> int:
    if problem := unknown_format(args.format):
        args.usage_error(problem)
    summary = ImportSummary()
    for item in read_all(args.paths, format=args.format, on_skip=summary.skip):
        summary.add(item)
        if isinstance(item, LogError):
            complain(item)
        elif args.json:
            show_json(step_records(item, args.detail or "high"))
        else:
            _show_run(item, args.detail or "medium")
    for line in (summary.headline(), *summary.notes()):
        note(line)
    return 1 if summary.errors else 0


def _show_run(run: Run, detail: Detail) -> None:
    show(f"{run.file} · run {run.id} · {run.format} · outcome {run.outcome}")
    failure = run.failure.summary if run.failure else ""
    for label, text in (("Instructions", run.instructions), ("Task", run.task), ("Failure", failure)):
        if text:
            text = text if detail == "high" else clip(text, _OPENING_LENGTH[detail])
            show(f"{label}: {text.strip()}".replace("\n", "\n    "))
    for step in run.steps:
        show(f"\n{render_step(step, detail, indent=True)}")
    show()
