"""``trajdebug repair``: guidance for a retry, and what to keep, undo and redo."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from trajdebug.cli.model_options import add_route_options, finish_job, model_settings
from trajdebug.cli.output import note, show, show_json, write_file
from trajdebug.config import load_config
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import LogFile, Run
from trajdebug.lookup import find_diagnosis, find_run
from trajdebug.repair import Repair, Retry, WayOut, plan_repair
from trajdebug.repair.planning import withholds_failure
from trajdebug.repair.records import VERDICT_TITLES
from trajdebug.repair.resume_file import APIS, resume_file
from trajdebug.repair.retry import link_retry
from trajdebug.repair.runner import retry_log
from trajdebug.repair.tools import read_tools, remarks_on_tools, with_tools
from trajdebug.repair.way_out import propose_way_out
from trajdebug.repair.wording import NO_FINDING, REVEAL_HELP, parallelism, savings, step_ranges
from trajdebug.store import Store

_SEARCH_FILES = ("actions", "goal", "state")


def add_agent_options(parser: argparse.ArgumentParser) -> None:
    """What the agent is shown, for every command that resumes a run."""
    parser.add_argument("--reveal-expected", action="store_true", help=REVEAL_HELP)
    parser.add_argument("--tools", type=Path, metavar="FILE", help="the agent's tool definitions, as JSON")


def run_to_resume(reference: str, args: argparse.Namespace, store: Store) -> tuple[Run, Diagnosis]:
    subject = find_run(reference, store)
    tools = read_tools(LogFile.from_path(args.tools)) if args.tools else []
    return with_tools(subject, tools), find_diagnosis(subject, store)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run's id, or a file with one run")
    parser.add_argument("--step", type=int, metavar="N", help="repair from this step, not the critical one")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_agent_options(parser)
    add_route_options(parser, "wording the advice with a model")
    add = parser.add_argument_group("retrying").add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write the resume file")
    add("--api", choices=APIS, default="openai", help="the API that the resume file is for (openai)")
    add(
        "--run",
        dest="runner",
        metavar="COMMAND",
        help="run your agent on the resume file, {resume}, and diagnose the log that it writes to {log}",
    )
    add("--run-timeout", type=float, metavar="SECONDS", help="stop that command after this long")
    add("--link", type=Path, metavar="LOG", help="diagnose and link a retry that you ran yourself")
    add = parser.add_argument_group("a way out of the broken state").add_argument
    add("--actions", type=Path, metavar="FILE", help="declared actions (default: learned from stored runs)")
    add("--goal", type=Path, metavar="FILE", help="the goal as JSON (default: the one in the actions file)")
    add("--state", type=Path, metavar="FILE", help="the world's state as JSON (default: the log's last)")


def run(args: argparse.Namespace) -> int:
    if args.runner is not None and args.link:
        args.usage_error("give --run or --link, not both")
    if args.run_timeout is not None and (args.runner is None or not 0 < args.run_timeout < 1e9):
        args.usage_error("--run-timeout takes a positive number of seconds, and needs --run")
    if args.output and args.output.resolve() == Path(args.run).resolve():
        args.usage_error("-o names the log itself; choose another file")
    store = Store()
    subject, diagnosis = run_to_resume(args.run, args, store)
    way_out = _way_out(args, subject, store)
    advice = _advice(args, subject, diagnosis, store)
    repair = plan_repair(
        subject,
        diagnosis,
        step=args.step,
        config=load_config(),
        advice=advice,
        way_out=way_out,
        reveal_expected=args.reveal_expected,
    )
    if not args.json:
        show("\n".join(_lines(repair)))
    if not args.reveal_expected and withholds_failure(subject, diagnosis, args.step):
        note(
            "The guidance leaves out details of the failure, such as an answer; --reveal-expected adds them."
        )
    if args.output or args.runner:
        for remark in remarks_on_tools(subject):
            note(remark)
    if args.output:
        write_file(args.output, resume_file(subject, repair, api=args.api))
        note(f"Wrote {args.output}")
    retry = _retry(args, subject, diagnosis, repair, store)
    if args.json:
        show_json({**repair.to_dict(), "retry": retry and retry.model_dump()})
    elif retry:
        show(f"\n{VERDICT_TITLES[retry.verdict]}. {retry.explanation} It is stored as {retry.retry}.")
    return 0


def _way_out(args: argparse.Namespace, subject: Run, store: Store) -> WayOut | None:
    given = {name: LogFile.from_path(path) for name in _SEARCH_FILES if (path := getattr(args, name))}
    return propose_way_out(subject, store, **given) if given else None


def _advice(args: argparse.Namespace, subject: Run, diagnosis: Diagnosis, store: Store) -> str:
    if not (settings := model_settings(args)):
        return ""
    from trajdebug.llm import ModelJob
    from trajdebug.repair.advice import ask_for_advice

    job = ModelJob(settings, store=store)
    advice = ask_for_advice(job, subject, diagnosis, args.step, reveal_expected=args.reveal_expected)
    finish_job(job)
    return advice


def _retry(
    args: argparse.Namespace, subject: Run, diagnosis: Diagnosis, repair: Repair, store: Store
) -> Retry | None:
    config = load_config()
    if args.link:
        return link_retry(subject, diagnosis, repair, LogFile.from_path(args.link), store, config=config)
    if args.runner is None:
        return None
    resume = resume_file(subject, repair, api=args.api)
    with retry_log(args.runner, resume, f"retry-of-{subject.id}", timeout=args.run_timeout) as log:
        return link_retry(subject, diagnosis, repair, log, store, config=config)


def _lines(repair: Repair) -> Iterator[str]:
    yield from repair.warnings
    if repair.step is None:
        yield "There is nothing to redo. To repair from a step of your choice, give --step."
    else:
        is_unproven = repair.basis == "suspect" and repair.grounds not in ("correction", "replay")
        yield f"Repair from step {repair.step}{' (a suspect, unproven)' if is_unproven else ''}"
        if repair.grounds == "position":
            yield NO_FINDING
        yield from ("", "Guidance", *(f"  {line}" for line in repair.guidance.splitlines()), "")
        yield from _plan(repair)
    yield parallelism(repair.stages)
    if repair.way_out:
        yield from ("", f"Way out: {repair.way_out.explanation}")
        yield from (f"{number:>4}. {call}" for number, call in enumerate(repair.way_out.calls or [], 1))


def _plan(repair: Repair) -> Iterator[str]:
    yield f"Keep   {step_ranges(repair.keep)}"
    irreversible = [f"{change.step}: {change.action}" for change in repair.changes if change.irreversible]
    yield "Undo   " + "\n       ".join(irreversible or ["nothing irreversible"])
    yield f"Redo   {step_ranges(repair.redo)}" + (
        f", with all of {repair.scope.title}" if repair.scope else ""
    )
    yield savings(repair)
