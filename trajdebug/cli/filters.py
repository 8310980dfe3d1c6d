"""The options by which commands choose stored runs."""

import argparse
from typing import get_args

from trajdebug.ingest import FailureKind, Outcome
from trajdebug.store import RunFilter


def tag_name(text: str) -> str:
    """A blank tag, as from an unset shell variable, must not widen the choice to every run."""
    if not text.strip():
        raise argparse.ArgumentTypeError("a tag cannot be blank")
    return text


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing runs").add_argument
    add("--search", default="", metavar="TEXT", help='words or "phrases" that must all occur in the run')
    add("--tag", type=tag_name, action="append", default=[], help="only runs with this tag; may be repeated")
    add("--outcome", choices=get_args(Outcome), help="only runs with this outcome")
    add("--task-id", metavar="ID", help="only tries at this task")
    add("--failure-kind", choices=get_args(FailureKind), help="only runs that failed in this way")
    add("--agent-model", metavar="NAME", help="only runs whose agent used this model")


def chosen_filter(args: argparse.Namespace, ids: list[str] | None = None) -> RunFilter:
    return RunFilter(
        search=args.search,
        tags=args.tag,
        outcome=args.outcome,
        model=args.agent_model,
        ids=ids,
        task_id=args.task_id,
        failure=args.failure_kind,
    )
