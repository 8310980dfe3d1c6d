"""``trajdebug patterns``: sum up the causes behind many runs."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.cli.filters import add_filter_options, chosen_filter, tag_name
from trajdebug.cli.model_options import add_job_options, add_route_options, finish_job, model_settings
from trajdebug.cli.output import note, show, show_json
from trajdebug.cli.verdict import labelled
from trajdebug.ingest import TrajdebugError
from trajdebug.patterns import BREAKDOWNS
from trajdebug.store import Store
from trajdebug.text import count, one_line

if TYPE_CHECKING:
    import pandas as pd

    from trajdebug.llm import ModelSettings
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
    add("--ask", metavar="QUESTION", help="have a model answer this, with yes or no, for each chosen run")
    add("--tag-yes", type=tag_name, metavar="TAG", help="with --ask, tag the runs whose answer is yes")
    add_filter_options(parser)
    add_job_options(add_route_options(parser, "asking with a model"))


def run(args: argparse.Namespace) -> int:
    if problem := _misuse(args):
        args.usage_error(problem)
    settings = model_settings(args)
    if bool(settings) != bool(args.ask):
        args.usage_error("--ask goes with --model or --model-command")
    if settings:
        return _ask(args, settings)
    batches = [_patterns(args, tag) for tag in args.compare or [None]]
    top = args.top or (None if args.json or args.output else _SHOWN)
    table = _table(batches, args.table, top)
    if args.compare and (args.table == "tasks" or args.json or args.output):
        note(batches[0].pairing(batches[1]))
    _write(table, args)
    if args.json:
        return 0
    if batches[0].runs.empty:
        note("No stored run matches. Store some with: trajdebug analyze PATH")
    elif not args.output:
        if args.table != "mistakes":
            _show_table(table)
        elif args.compare:
            _show_comparison(table, args.compare, batches)
        else:
            _show_overview(table, batches[0])
    return 0


def _write(table: "pd.DataFrame", args: argparse.Namespace) -> None:
    if args.output:
        from trajdebug.patterns.export import export_table

        export_table(table, args.output)
        note(f"Wrote {count(len(table), 'row')} to {args.output}.")
    for row in json.loads(table.to_json(orient="records")) if args.json else ():
        show_json(row)


def _ask(args: argparse.Namespace, settings: "ModelSettings") -> int:
    from trajdebug.llm import ModelJob
    from trajdebug.llm.budget import describe
    from trajdebug.patterns.asking import Survey, describe_answers

    store = Store()
    survey = Survey(
        store, ModelJob(settings, store=store), args.ask, store.run_ids(chosen_filter(args))[::-1]
    )
    if not survey.run_ids:
        raise TrajdebugError("no stored run matches; store some with: trajdebug analyze PATH")
    note(f"Estimate for {count(len(survey.run_ids), 'run')}: {describe(survey.estimate())}.")
    if args.dry_run:
        return 0
    table = survey.answers(args.tag_yes or "")
    if status := finish_job(survey.job):
        return status
    _write(table, args)
    if not args.json and not args.output:
        _show_table(table[["run", "outcome", "answer", "step", "quote"]])
    note(describe_answers(table))
    if survey.stopped:
        raise survey.stopped[0]
    return 0


def _misuse(args: argparse.Namespace) -> str:
    if (args.ask and (args.compare or args.table != "mistakes")) or (args.tag_yes and not args.ask):
        return "--tag-yes needs --ask, which takes neither --compare nor --table"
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
    from trajdebug.patterns.causes import describe_shares

    show(f"{patterns.headline(len(mistakes))} {patterns.caveat()}".rstrip())
    for rank, row in enumerate(mistakes.to_dict("records"), 1):
        show(f"\n#{rank}: The cause in {count(row['runs'], 'run')}. {describe_shares(row)}.")
        show(labelled("Cause", row["what_went_wrong"]))
        if row["advice"]:
            show(labelled("Lesson", row["advice"]))
        show(labelled("Examples", ", ".join(row["examples"])))


def _show_comparison(changes: "pd.DataFrame", tags: list[str], batches: list["Patterns"]) -> None:
    from trajdebug.patterns.changes import CHANCE_LEVEL

    for tag, batch in zip(tags, batches, strict=True):
        show(f"{tag}: {batch.headline()}")
    for row in changes.to_dict("records"):
        sides = (f"{row[f'runs_{side}']:,} ({row[f'share_{side}']:.0%})" for side in ("before", "after"))
        doubt = "" if row["p_value"] < CHANCE_LEVEL else ", which may be chance"
        show(f"\n{row['change'].capitalize()}: from {' to '.join(sides)} of the runs{doubt}")
        show(labelled("Cause", row["what_went_wrong"]))
    show(f"\n{batches[0].pairing(batches[1])}")
    if len(tasks := batches[0].compare_tasks(batches[1])):
        worse = int((tasks["change"] == "worse").sum())
        show(f"Tasks that pass more often: {len(tasks) - worse:,}; less often: {worse:,} (--table tasks).")


def _show_table(table: "pd.DataFrame") -> None:
    cells = table.astype(object).where(table.notna(), "").map(_cell)
    show(cells.to_string(index=False) if len(table) else "Nothing to list.")


def _cell(value: object) -> str:
    return f"{value:.0%}" if isinstance(value, float) else one_line(str(value), 60)
