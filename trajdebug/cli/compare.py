"""``trajdebug compare``: the distance from a run to passing runs, and where they part."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from trajdebug.cli.output import note, show, show_json
from trajdebug.compare import CAVEAT, Comparison, Row, Side, compare_runs
from trajdebug.compare.references import passing_runs
from trajdebug.config import load_config
from trajdebug.ingest import Run, TrajdebugError, read_runs
from trajdebug.lookup import find_run
from trajdebug.store import Store
from trajdebug.text import clip, count, one_line

_MARKS = {"same": "=", "changed": "~", "extra": "+", "missing": "-"}
_COLUMN = 52


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run's id, or a file with one run")
    parser.add_argument(
        "--against",
        nargs="+",
        action="extend",
        metavar="RUN",
        help="passing runs: ids, files or folders (default: the stored passing runs of the same task)",
    )
    parser.add_argument("--messages", action="store_true", help="show the agent's messages beside its calls")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    store = Store()
    subject = find_run(args.run, store)
    references = _named(args.against, subject, store) if args.against else _stored(args.run, subject, store)
    comparison = compare_runs(subject, references, config=load_config())
    for warning in comparison.warnings:
        note(warning)
    if args.json:
        show_json(comparison.to_dict())
    else:
        show("\n".join(_lines(comparison, args.messages)))
    return 0


def _named(names: list[str], subject: Run, store: Store) -> list[Run]:
    """Of a folder, or a file of many runs, only the other runs that did not fail are taken."""
    references = []
    for name in names:
        found = read_runs(name) if Path(name).exists() else [find_run(name, store)]
        if len(found) > 1:
            found = [other for other in found if other.outcome != "failed" and other.id != subject.id]
        references += found
    return references


def _stored(name: str, subject: Run, store: Store) -> list[Run]:
    offers = passing_runs(subject, store)
    if same := [offer.run for offer in offers if offer.same_task]:
        return same
    alike = " ".join(offer.run.id for offer in offers)
    remedy = f"these have a task that reads alike: --against {alike}" if alike else "name one with --against"
    raise TrajdebugError(f"{name}: no passing run of the same task is stored; {remedy}")


def _lines(comparison: Comparison, messages: bool) -> Iterator[str]:
    nearest, *others = comparison.against
    yield f"Distance {comparison.distance:.3f} (0 to 1) from {nearest.file or nearest.run}"
    yield from (f"         {other.distance:.3f} from {other.file or other.run}" for other in others)
    yield CAVEAT
    yield ""
    if divergence := comparison.divergence:
        yield f"The runs part at step {divergence.step}: {divergence.summary}"
    else:
        yield "No difference that matters: the runs make the same changes."
    yield ""
    yield f"  {'This run':<{_COLUMN + 6}}Passing run"
    has_calls = any(not row.chat for row in nearest.rows)
    rows = [row for row in nearest.rows if messages or not has_calls or not row.chat]
    for row in rows:
        yield from _row(row)
    yield ""
    yield "= same   ~ other arguments   + only in this run   - only in the passing run   ! failed"
    if hidden := len(nearest.rows) - len(rows):
        yield f"Left out: {count(hidden, 'row')} of messages; --messages shows them."


def _row(row: Row) -> Iterator[str]:
    yield f"{_MARKS[row.status]} {_cell(row.run):<{_COLUMN + 6}}{_cell(row.reference)}".rstrip()
    for difference in row.differences[:6]:
        ours, theirs = (one_line(side or "(none)", 60) for side in (difference.run, difference.reference))
        yield f"         {difference.argument or 'input'}: {ours}  |  {theirs}"
    if len(row.differences) > 6:
        yield f"         and {len(row.differences) - 6} more"


def _cell(side: Side | None) -> str:
    return f"{side.step:>3}{'!' if side.failed else ' '}{clip(side.action, _COLUMN)}" if side else ""
