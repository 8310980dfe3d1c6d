"""``trajdebug patterns``: sum up the mistakes behind many runs."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.cli.filters import add_filter_options, chosen_filter, tag_name
from trajdebug.cli.output import note, show, show_json
from trajdebug.cli.verdict import labelled
from trajdebug.ingest import TrajdebugError
from trajdebug.patterns import BREAKDOWNS
from trajdebug.store import Store
from trajdebug.text import count, one_line

if TYPE_CHECKING:
    import pandas as pd

    from trajdebug.patterns.tables import Patterns

_TABLES = ("mistakes", "runs", "fates", *BREAKDOWNS)
_COMPARED_TABLES = ("mistakes", "tasks")
_SHOWN = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--top", type=int, metavar="N", help=f"mistakes to give (default: {_SHOWN}; all for --json and -o)")
    add(
        "--table",
        choices=(*_TABLES, "tasks"),
        default="mistakes",
        help="what to give in place of the mistakes; tasks goes with --compare",
    )
    add("--compare", nargs=2, type=tag_name, metavar=("BEFORE", "AFTER"), help="the tags of two batches")
    add("--json", action="store_true", help="print one JSON object a row")
    add("-o", "--output", type=Path, metavar="FILE", help="write the table as .csv or .parquet")
    add_filter_options(parser)


def run(args: argparse.Namespace) -> int:
    if problem := _misuse(args):
        args.usage_error(problem)
    batches = [_patterns(args, tag) for tag in args.compare or [None]]
    top = args.top or (None if args.json or args.output else _SHOWN)
    table = _table(batches, args.table, top)
    if args.output:
        from trajdebug.patterns.export import export_table

        export_table(table, args.output)
        note(f"Wrote {count(len(table), 'row')} to {args.output}.")
    if args.json:
        for row in json.loads(table.to_json(orient="records")):
            show_json(row)
    elif batches[0].runs.empty:
        note("No stored run matches. Store some with: trajdebug analyze PATH")
    elif not args.output:
        if args.table != "mistakes":
            _show_table(table)
        elif args.compare:
            _show_comparison(table, args.compare, batches)
        else:
            _show_overview(table, batches[0])
    return 0


def _misuse(args: argparse.Namespace) -> str:
    if args.top is not None and args.top < 1:
        return "--top must be 1 or more"
    if args.table not in (tables := _COMPARED_TABLES if args.compare else _TABLES):
        return f"{'with' if args.compare else 'without'} --compare, --table is one of {', '.join(tables)}"
    if args.output and args.output.suffix.lower() not in (".csv", ".parquet"):
        return "the name after -o must end in .csv or .parquet"
    return ""


def _patterns(args: argparse.Namespace, tag: str | None) -> "Patterns":
    from trajdebug.patterns.tables import Patterns

    store, where = Store(), chosen_filter(args)
    patterns = Patterns(store, where.with_tag(tag) if tag else where)
    if tag and patterns.runs.empty:
        raise TrajdebugError(f"no chosen run has the tag {tag}; tags: {', '.join(store.tags()) or 'none'}")
    return patterns


def _table(batches: list["Patterns"], name: str, top: int | None) -> "pd.DataFrame":
    first, last = batches[0], batches[-1]
    match name:
        case "mistakes":
            return first.mistakes(top=top) if first is last else first.compare(last, top=top)
        case "tasks":
            return first.compare_tasks(last)
        case "runs":
            return first.runs
        case "fates":
            return first.fates()
        case _:
            return first.breakdown(name)


def _show_overview(mistakes: "pd.DataFrame", patterns: "Patterns") -> None:
    show(f"{patterns.headline(len(mistakes))} {patterns.caveat()}".rstrip())
    for rank, row in enumerate(mistakes.to_dict("records"), 1):
        proof = f"proved in {row['proven']:,}" if row["proven"] else "unproven"
        show(f"\n#{rank}: {count(row['runs'], 'run')} ({row['share']:.0%}), {proof}")
        show(labelled("Mistake", row["what_went_wrong"]))
        show(labelled("Lesson", row["advice"]))
        show(labelled("Examples", ", ".join(row["examples"])))
    if mistakes.empty:
        return
    show("\nCritical errors by")
    for by in BREAKDOWNS:
        rows = patterns.breakdown(by).head(_SHOWN).to_dict("records")
        show(labelled(by, "; ".join(f"{one_line(row[by], 40)}: {row['runs']:,}" for row in rows)))
    fates = patterns.fates().to_dict("records")
    if errors := sum(row["errors"] for row in fates):
        shares = ", ".join(f"{row['share']:.0%} {row['fate']}" for row in fates)
        show(f"\nOf all {count(errors, 'error')} in those runs: {shares}.")


def _show_comparison(changes: "pd.DataFrame", tags: list[str], batches: list["Patterns"]) -> None:
    from trajdebug.patterns.changes import CHANCE_LEVEL

    for tag, batch in zip(tags, batches, strict=True):
        show(f"{tag}: {batch.headline()}")
    for row in changes.to_dict("records"):
        sides = (f"{row[f'runs_{side}']:,} ({row[f'share_{side}']:.0%})" for side in ("before", "after"))
        doubt = "" if row["p_value"] < CHANCE_LEVEL else ", which may be chance"
        show(f"\n{row['change'].capitalize()}: from {' to '.join(sides)} of the runs{doubt}")
        show(labelled("Mistake", row["what_went_wrong"]))
    if len(tasks := batches[0].compare_tasks(batches[1])):
        worse = int((tasks["change"] == "worse").sum())
        show(f"\nTasks that pass more often: {len(tasks) - worse:,}; less often: {worse:,} (--table tasks).")


def _show_table(table: "pd.DataFrame") -> None:
    cells = table.astype(object).where(table.notna(), "").map(_cell)
    show(cells.to_string(index=False) if len(table) else "Nothing to list.")


def _cell(value: object) -> str:
    return f"{value:.0%}" if isinstance(value, float) else one_line(str(value), 60)
