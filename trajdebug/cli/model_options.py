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
    from trajdebug.llm.job import Passing

WAITING = 3

_NEED_A_MODEL = (
    *("api_base", "profile", "passes", "context_window", "reply_tokens", "batch", "dry_run"),
    *("max_cost", "max_tokens", "price", "concurrency", "timeout"),
)


def add_route_options(parser: argparse.ArgumentParser, title: str) -> "argparse._ArgumentGroup":
    """The flags that say who answers, for any command that may ask a model."""
    group = parser.add_argument_group(title)
    add = group.add_argument
    add("--model", metavar="NAME", help="a litellm model name; log text is sent to it, with secrets masked")
    add(
        "--model-command",
        metavar="COMMAND",
        help="a program that takes the prompt on stdin and prints the reply, "
        "or just claude, codex, gemini, llm or ollama",
    )
    add("--api-base", metavar="URL", help="the address of your own server or proxy")
    return group


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = add_route_options(parser, "diagnosing with a model")
    add = group.add_argument
    add("--profile", choices=list(PROFILES), help="how to ask (default: default)")
    add("--passes", type=int, metavar="N", help="read a run up to N times while the answer is unsure")
    add_job_options(group)


def add_job_options(group: "argparse._ArgumentGroup") -> None:
    """Batch files, caps and limits, for a command that may ask many questions."""
    add = group.add_argument
    add("--context-window", type=int, metavar="TOKENS", help="the model's window (default: looked up)")
    add("--reply-tokens", type=int, metavar="N", help="room for one reply and its hidden reasoning")
    add("--batch", metavar="DIR", help="make no calls: write requests to DIR and read the replies there")
    add("--dry-run", action="store_true", default=None, help="estimate tokens and cost; send nothing")
    add("--max-cost", type=float, metavar="USD", help="stop before the whole job costs more")
    add("--max-tokens", type=int, metavar="N", help="stop before the whole job uses more, in and out")
    add("--price", type=_price, metavar="IN,OUT", help="dollars a million tokens (default: looked up)")
    add("--concurrency", type=int, metavar="N", help="requests at a time (default: 4)")
    add("--timeout", type=float, metavar="SECONDS", help="how long to wait for a reply (default: 300)")


def model_settings(args: argparse.Namespace) -> "ModelSettings | None":
    """The settings that the flags give, or None if they name no model. Wrong usage exits with status 2."""
    given = {name: value for name in _NEED_A_MODEL if (value := getattr(args, name, None)) is not None}
    command = getattr(args, "model_command", None)
    if args.model is None and command is None:
        if given:
            args.usage_error(f"--{next(iter(given)).replace('_', '-')} needs --model or --model-command")
        return None
    from trajdebug.llm import ModelSettings
    from trajdebug.llm.presets import PRESETS

    options = {field.name: given[field.name] for field in fields(ModelSettings) if field.name in given}
    try:
        settings = ModelSettings(args.model or "", command=command, **options)
    except TrajdebugError as error:
        args.usage_error(str(error))
        raise
    if command and (preset := PRESETS.get(settings.program)) and preset.caution:
        note(f"{preset.title}: {preset.caution}")
    return settings


def show_estimates(
    job: "ModelJob", runs: Iterable[Run], *, as_json: bool, passing: "Passing | None" = None
) -> None:
    """What ``--dry-run`` prints."""
    from trajdebug.llm.budget import describe, total

    spendings = []
    for run in runs:
        estimate = job.estimate(run, passing=passing(run) if passing else ())
        spendings.append(estimate.spending)
        if as_json:
            show_json(estimate.model_dump(mode="json"))
        else:
            show(f"{run.file} ({run.id}): {describe(estimate.spending)}")
    note(
        f"Estimate for {count(len(spendings), 'run')} with {job.settings.title} ({job.facts.destination}): "
        f"{describe(total(spendings))}. Hidden reasoning and retries come on top. Nothing was sent."
    )


def finish_job(job: "ModelJob") -> int:
    """Print the job's totals, and return the exit status that it calls for: 3 while replies are awaited."""
    from trajdebug.llm.budget import describe

    for remark in job.batch.remarks() if job.batch else []:
        note(remark)
    if job.batch and job.batch.waiting:
        file, files = job.batch.requests_file, ", ".join(map(str, job.batch.written))
        note(
            f"Wrote {count(len(job.batch.waiting), 'request')} to {files}. Put the replies in "
            f"{file.with_name('replies*.jsonl')}, keep the earlier ones, and run this command again."
        )
        return WAITING
    cached = len(job.progress.cached)
    note(
        f"{job.settings.title}: {describe(job.spent)}" + (f"; {cached:,} from the cache." if cached else ".")
    )
    return 0


def _price(text: str) -> tuple[float, float]:
    try:
        sent, received = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("expected two numbers, such as 3,15") from None
    return sent, received
