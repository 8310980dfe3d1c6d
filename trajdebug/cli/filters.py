"""The options by which commands choose stored runs."""

import argparse
from typing import get_args

from trajdebug.ingest import Outcome
from trajdebug.store import RunFilter


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing runs").add_argument
    add("--search", default="", metavar="TEXT", help='words or "phrases" that must all occur in the run')
    add("--tag", action="append", default=[], help="only runs with this tag; may be repeated")
    add("--outcome", choices=get_args(Outcome), help="only runs with this outcome")
    add("--agent-model", metavar="NAME", help="only runs whose agent used this model")


def chosen_filter(args: argparse.Namespace) -> RunFilter:
    return RunFilter(search=args.search, tags=args.tag, outcome=args.outcome, model=args.agent_model)
