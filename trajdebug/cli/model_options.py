"""The model flags that ``analyze`` and ``eval`` share, and what both print about a model job."""

import argparse
from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING

from trajdebug.cli.output import note, show, show_json
from trajdebug.diagnosis.judge import PROFILES
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.text import count

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob, ModelSettings

WAITING = 3

_NEED_A_MODEL = (
    *("api_base", "profile", "passes", "context_window", "batch", "dry_run", "expected"),
    *("max_cost", "max_tokens", "price", "concurrency", "timeout"),
)


def add_model_options(parser: argparse.ArgumentParser, *, expected: bool = True) -> None:
    add = parser.add_argument_group("diagnosing with a model").add_argument
    add("--model", metavar="NAME", help="a litellm model name; the log is sent to it, with secrets masked")
    add("--api-base", metavar="URL", help="the address of your own server or proxy")
    add("--profile", choices=list(PROFILES), help="how to ask (default: default)")
    add("--passes", type=int, metavar="N", help="first readings to gather; agreement informs the confidence")
    if expected:
        add("--expected", metavar="TEXT", help="what should have happened, or the failing test's output")
    add("--context-window", type=int, metavar="TOKENS", help="the model's window (default: looked up)")
    add("--batch", metavar="DIR", help="make no calls: write requests to DIR and read the replies there")
    add("--dry-run", action="store_true", default=None, help="estimate tokens and cost; send nothing")
    add("--max-cost", type=float, metavar="USD", help="stop before the whole job costs more")
    add("--max-tokens", type=int, metavar="N", help="stop before the whole job uses more, in and out")
    add("--price", type=_price, metavar="IN,OUT", help="dollars a million tokens (default: looked up)")
    add("--concurrency", type=int, metavar="N", help="requests at a time (default: 4)")
    add("--timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 300)")


def model_settings(args: argparse.Namespace) -> "ModelSettings | None":
    """The settings that the flags give, or None without ``--model``. Wrong usage exits with status 2."""
    given = {name: value for name in _NEED_A_MODEL if (value := getattr(args, name, None)) is not None}
    if args.model is None:
        if given:
            args.usage_error(f"--{next(iter(given)).replace('_', '-')} needs --model")
        return None
    from trajdebug.llm import ModelSettings

    options = {field.name: given[field.name] for field in fields(ModelSettings) if field.name in given}
    try:
        return ModelSettings(args.model, **options)
    except TrajdebugError as error:
        args.usage_error(str(error))
        raise


def show_estimates(job: "ModelJob", runs: Iterable[Run], *, as_json: bool, expected: str = "") -> None:
    """What ``--dry-run`` prints."""
    from trajdebug.llm.budget import describe, total

    spendings = []
    for run in runs:
        estimate = job.estimate(run, expected=expected)
        spendings.append(estimate.spending)
        if as_json:
            show_json(estimate.model_dump(mode="json"))
        else:
            show(f"{run.file} ({run.id}): {describe(estimate.spending)}")
    note(
        f"Estimate for {count(len(spendings), 'run')} with {job.settings.model} at {job.facts.destination}: "
        f"{describe(total(spendings))}. Hidden reasoning and retries come on top. Nothing was sent."
    )


def finish_job(job: "ModelJob") -> int:
    """Print the job's totals, and return the exit status that it calls for: 3 while replies are awaited."""
    from trajdebug.llm.budget import describe

    for remark in job.batch.remarks() if job.batch else []:
        note(remark)
    if job.batch and job.batch.waiting:
        file = job.batch.requests_file
        note(
            f"Wrote {count(len(job.batch.waiting), 'request')} to {file}. Put the replies in "
            f"{file.with_name('replies*.jsonl')}, keep the earlier ones, and run this command again."
        )
        return WAITING
    cached = len(job.progress.cached)
    note(
        f"{job.settings.model}: {describe(job.spent)}" + (f"; {cached:,} from the cache." if cached else ".")
    )
    return 0


def _price(text: str) -> tuple[float, float]:
    try:
        sent, received = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("expected two numbers, such as 3,15") from None
    return sent, received
