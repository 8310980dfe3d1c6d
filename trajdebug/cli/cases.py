"""``trajdebug cases``: turns failed runs into regression tests."""

import argparse
from pathlib import Path

from trajdebug.cli.output import complain, note
from trajdebug.cli.repair import add_agent_options, run_to_resume
from trajdebug.diagnosis.wording import finding, no_finding
from trajdebug.ingest import TrajdebugError
from trajdebug.replay.case import Case, make_case
from trajdebug.replay.suite import write_suite
from trajdebug.store import Store
from trajdebug.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a stored run's id, or a file with one run")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to add to"
    )
    parser.add_argument("--step", type=int, metavar="N", help="test this step, not the critical one")
    add_agent_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.step is not None and len(args.runs) > 1:
        args.usage_error("--step goes with one run")
    store, cases = Store(), []
    for reference in args.runs:
        try:
            cases.append(_case(reference, args, store))
        except TrajdebugError as error:
            complain(error)
    if cases:
        write_suite(cases, args.output)
        note(
            f"Wrote {count(len(cases), 'case')} to {args.output}, with secrets masked. Run them with:\n"
            f"  pytest {args.output} --agent-model=NAME --agent-prompt=FILE"
        )
    return int(len(cases) < len(args.runs))


def _case(reference: str, args: argparse.Namespace, store: Store) -> Case:
    subject, diagnosis = run_to_resume(reference, args, store)
    # A test against a step that may be sound would fail a good agent.
    if args.step is None and not finding(diagnosis):
        raise TrajdebugError(
            f"{reference}: {no_finding(diagnosis)} To test a step all the same, give --step."
        )
    return make_case(subject, diagnosis, step=args.step, reveal_expected=args.reveal_expected)
