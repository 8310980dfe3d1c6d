"""``trajdebug analyze``: diagnose logs and store the result."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.batch import Batch
from trajdebug.batch.gate import CONDITIONS
from trajdebug.batch.workers import core_count
from trajdebug.cli.batch_report import GATE_FAILED, BatchReport
from trajdebug.cli.filters import tag_name
from trajdebug.cli.model_options import add_model_options, finish_job, model_settings, show_estimates
from trajdebug.config import load_config
from trajdebug.ingest import LogError, LogFile, Results, Run, TrajdebugError, read_runs, unknown_format
from trajdebug.lookup import find_run
from trajdebug.store import Store

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a file, folder, pattern or archive; - for standard input")
    add("--last", action="store_true", help="take the newest coding session of this folder")
    add("--json", action="store_true", help="print one JSON object a run")
    add(
        "--quiet", action="store_true", help="print only the runs that meet --fail-on, errors and the summary"
    )
    add("--format", metavar="NAME", help="read as this format instead of detecting it")
    add("--config", metavar="FILE", help="what your tools do (default: trajdebug.toml)")
    add("--against", nargs="+", action="extend", default=[], metavar="RUN", help="passing runs to learn from")
    add(
        "--fail-on",
        type=_conditions,
        action="extend",
        default=[],
        metavar="WHAT",
        help=f"exit with {GATE_FAILED} if a run has any of these, split by commas: {', '.join(CONDITIONS)}",
    )
    add = parser.add_argument_group("saying how runs failed").add_argument
    add("--expected", dest="right_answer", default="", metavar="TEXT", help="the right answer")
    add("--failure", metavar="FILE", help="a test report, a test runner's output, or plain words")
    add(
        "--results",
        metavar="TABLE",
        help="CSV or JSONL with the outcome, right answer or failure of each run",
    )
    add = parser.add_argument_group("storing").add_argument
    add("--tag", type=tag_name, action="append", default=[], help="tag the runs; may be repeated")
    add("--force", action="store_true", help="diagnose stored runs again")
    add("--no-store", action="store_true", help="keep nothing")
    add = parser.add_argument_group("workers").add_argument
    add("--jobs", type=int, metavar="N", help="processes to use (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="work on the Dask cluster that has this scheduler")
    add_model_options(parser)


def run(args: argparse.Namespace) -> int:
    if problem := _misuse(args):
        args.usage_error(problem)
    if args.scheduler:
        _quieten_dask()
    settings = model_settings(args)
    store, config = None if args.no_store else Store(), load_config(args.config)
    batch = Batch(
        [*args.paths, _last_session()] if args.last else args.paths,
        store=None if args.dry_run else store,
        config=config,
        format=args.format,
        against=_passing_runs(args.against),
        results=Results(expected=args.right_answer, failure=args.failure, table=args.results),
        tags=args.tag,
        force=args.force,
        jobs=args.jobs or core_count(),
        scheduler=args.scheduler,
    )
    report = BatchReport(args, batch)
    if settings:
        from trajdebug.llm import ModelJob

        return _with_model(args, batch, ModelJob(settings, store=store, config=config), store, report)
    report.print(item if isinstance(item, LogError) else item.diagnosis for item in batch)
    return report.status()


def _with_model(
    args: argparse.Namespace, batch: Batch, job: "ModelJob", store: Store | None, report: BatchReport
) -> int:
    from trajdebug.batch.judging import judge_batch

    if args.dry_run:
        show_estimates(job, batch.runs(on_error=report.failure), as_json=args.json, passing=batch.passing)
        return report.status()
    report.print(judge_batch(batch, job, store=store))
    return finish_job(job) or report.status()


def _last_session() -> LogFile:
    from trajdebug.sessions import last_session

    return last_session().log()


def _conditions(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if not set(names) <= CONDITIONS.keys():
        raise argparse.ArgumentTypeError(f"choose from {', '.join(CONDITIONS)}")
    return names


def _misuse(args: argparse.Namespace) -> str:
    if not args.paths and not args.last:
        return "give a PATH, or --last for the newest coding session of this folder"
    if args.jobs is not None and args.jobs < 1:
        return "--jobs must be 1 or more"
    if args.scheduler is not None and not re.search(r":\d+/?$", args.scheduler):
        return "--scheduler needs a host and a port, such as tcp://127.0.0.1:8786"
    if args.tag and args.no_store:
        return "--tag needs the store; drop --no-store"
    return unknown_format(args.format)


def _quieten_dask() -> None:
    """It logs tracebacks for the failures that we report in a line."""
    import logging

    logging.disable(logging.ERROR)


def _passing_runs(references: list[str]) -> list[Run]:
    found = (read_runs(name) if Path(name).exists() else [find_run(name, Store())] for name in references)
    passing = [run for runs in found for run in runs if run.outcome != "failed"]
    if references and not passing:
        raise TrajdebugError("--against needs runs that passed, and the logs say that these failed")
    return passing
