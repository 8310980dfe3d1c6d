"""``trajdebug state``: the state step by step, one key's history, and what the context cost."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator

from trajdebug.analysis.cost import ContextCost, context_cost
from trajdebug.analysis.state.replay import carries_state, replay, state_after
from trajdebug.cli.output import show
from trajdebug.ingest import Run
from trajdebug.lookup import find_run
from trajdebug.state import wording
from trajdebug.state.history import Entry, disagreements, entries, key_history
from trajdebug.store import Store
from trajdebug.text import count, one_line

_BARS = "▁▂▃▄▅▆▇█"
_CHART_WIDTH = 60


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run's id, or a file with one run")
    parser.add_argument(
        "--step", type=int, metavar="N", help="show the whole state after this step (0: at the start)"
    )
    parser.add_argument(
        "--key", metavar="KEY", help="show who wrote, read and deleted a key, such as orders.order_7"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    subject = find_run(args.run, Store())
    if args.step is not None and not 0 <= args.step <= len(subject.steps):
        args.usage_error(f"--step must be from 0 to {len(subject.steps)}")
    history = None if args.key is None else key_history(subject, args.key)
    if args.json:
        _print_json(subject, args.step, history)
        return 0
    if history is not None:
        for entry in history:
            show(f"{entry.step:>5}  {entry.actor + ' ' if entry.actor else ''}{entry}")
    if args.step is not None:
        show("\n".join(_step_lines(subject, args.step)))
    elif history is None:
        show("\n".join([*_change_lines(subject), "", *_cost_lines(context_cost(subject))]))
    return 0


def _print_json(subject: Run, only: int | None, history: list[Entry] | None) -> None:
    """The states are written one by one, since together they can be far larger than the log."""
    cost = context_cost(subject)
    record = {
        "run": subject.id,
        "prompt_tokens": [prompt.tokens for prompt in cost.prompts],
        "estimated": bool(cost.estimated),
        "context": cost.model_dump(),
        "initial_state": subject.initial_state,
        "disagreements": [found._asdict() for found in disagreements(subject)],
        **({} if history is None else {"history": [entry._asdict() for entry in history]}),
    }
    sys.stdout.write(_strict_json(record)[:-1] + ', "states": [')
    separator = ""
    for step, state in replay(subject) if carries_state(subject) else ():
        if only in (None, step.step):
            shown = {"step": step.step, "state": state, "rolled_back": step.state and step.state.rejected}
            sys.stdout.write(separator + _strict_json(shown))
            separator = ", "
    sys.stdout.write("]}\n")


def _strict_json(record: object) -> str:
    """A state may hold NaN or infinity, which JSON cannot: they become null."""
    try:
        return json.dumps(record, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(record), parse_constant=lambda _: None))


def _remarks(subject: Run) -> dict[int, list[str]]:
    """What each step did to the state, a line each."""
    remarks: defaultdict[int, list[str]] = defaultdict(list)
    for step in subject.steps:
        if step.state and step.state.rejected:
            remarks[step.step].append(f"patch rolled back: {one_line(step.state.rejected)}")
    for entry in entries(subject):
        if entry.verb not in ("initial", "rolled back"):
            remarks[entry.step].append(str(entry))
    for found in disagreements(subject):
        remarks[found.step].append(f"disagreement at {found}")
    return remarks


def _change_lines(subject: Run) -> Iterator[str]:
    if not carries_state(subject):
        yield wording.NO_STATE
        return
    yield "State"
    for step, remarks in sorted(_remarks(subject).items()):
        yield from (f"{'' if at else step:>5}  {remark}" for at, remark in enumerate(remarks))


def _step_lines(subject: Run, step: int) -> Iterator[str]:
    if not carries_state(subject):
        yield wording.NO_STATE
        return
    yield f"State after step {step}" if step else "Initial state"
    yield json.dumps(state_after(subject, step), ensure_ascii=False, indent=2)
    yield from _remarks(subject).get(step, [])


def _cost_lines(cost: ContextCost) -> Iterator[str]:
    if not cost.prompts:
        yield wording.NO_PROMPTS
        return
    sizes = [prompt.tokens for prompt in cost.prompts]
    yield "Context"
    yield f"  {sizes[0]:,} {_chart(sizes)} {sizes[-1]:,} tokens a prompt"
    for describe in (wording.describe_total, wording.describe_growth, wording.describe_projections):
        yield f"  {describe(cost)}"
    if cost.costliest:
        yield "  Costliest observations (estimated):"
    for found in cost.costliest:
        spent = f"{found.total:,} tokens in {count(found.prompts, 'prompt')}"
        yield f"    step {found.step}, {found.source}: {spent}: {one_line(found.excerpt, 50)}"


def _chart(sizes: list[int]) -> str:
    width, top = min(len(sizes), _CHART_WIDTH), max(sizes)
    shown = (sizes[column * len(sizes) // width] for column in range(width))
    return "".join(_BARS[size * (len(_BARS) - 1) // top] for size in shown)
