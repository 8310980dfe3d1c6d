"""Learns actions from runs that carry state: what held before each call that worked, and what it changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from pydantic import JsonValue

from trajdebug.analysis.state.replay import carries_state, committed_edits
from trajdebug.foresight.actions import Action, ActionModel, Parameter
from trajdebug.foresight.conditions import Condition, Effect, State, is_number, read
from trajdebug.foresight.history import arguments_of
from trajdebug.foresight.rules import FULL_TRUST
from trajdebug.ingest import Run, apply_edit, copy_value
from trajdebug.store import RunFilter, Store

# The world and the agent's slips change the state too, and a call may act on news that never entered it.
_USUALLY = 0.8
_AT_TIMES = 0.01
_LEAST_SIGHTINGS = 3
_RECENT_RUNS = 300
_MOST_OPTIONS = 200


class _Change(NamedTuple):
    """A change to the state, with each argument's value replaced by its ``{name}``."""

    op: str
    path: tuple[str, ...]
    value: str | float | bool | None = None


@dataclass
class _Tally:
    calls: int = 0
    changes: Counter[_Change] = field(default_factory=Counter)
    replaced: Counter[_Change] = field(default_factory=Counter)
    """The values that sets and deletes found in their place."""
    values: dict[str, list[JsonValue]] = field(default_factory=lambda: defaultdict(list))


def learn_actions(runs: Iterable[Run]) -> ActionModel:
    """The actions that were seen to work at least ten times and to have a regular effect."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for run in filter(carries_state, runs):
        _tally_run(run, tallies)
    actions = (_action(name, tally) for name, tally in sorted(tallies.items()) if tally.calls >= FULL_TRUST)
    return ActionModel(actions=[action for action in actions if action.effects])


def learn_from_store(store: Store, run: Run) -> ActionModel:
    """Learn from a run, and from the recent stored runs that share a tool with it."""
    recent = [run_id for run_id in store.run_ids()[:_RECENT_RUNS] if run_id != run.id]
    tools = _tools_of(run)
    related = (other for other in store.iter_runs(RunFilter(ids=recent)) if tools & _tools_of(other))
    return learn_actions(chain([run], related))


def _tools_of(run: Run) -> set[str]:
    return {call.name for step in run.steps for call in step.calls}


def _tally_run(run: Run, tallies: dict[str, _Tally]) -> None:
    state: State = copy_value(run.initial_state or {})
    for step in run.steps:
        differences: list[tuple[list[str], JsonValue, JsonValue]] = []
        for edit in committed_edits(step):
            old = copy_value(read(state, edit.path))
            apply_edit(state, edit)
            differences.append((edit.path, old, read(state, edit.path)))
        if len(step.calls) != 1 or step.calls[0].error or not step.state or step.state.rejected:
            continue
        arguments, tally = arguments_of(step.calls[0]), tallies[step.calls[0].name]
        names = {str(value): f"{{{key}}}" for key, value in arguments.items() if key.isidentifier()}
        tally.calls += 1
        for key, value in arguments.items():
            tally.values[key].append(value)
        for path, old, new in differences:
            for change, found in _lift(tuple(names.get(key, key) for key in path), old, new, names):
                tally.changes[change] += 1
                tally.replaced[_Change("was", change.path, found)] += 1


def _lift(
    path: tuple[str, ...], old: JsonValue, new: JsonValue, names: dict[str, str]
) -> Iterator[tuple[_Change, str | float | bool | None]]:
    """Yield each change between two values, with what was there before."""

    def lifted(value: JsonValue) -> str | float | bool | None:
        return "…" if isinstance(value, dict | list) else names.get(str(value), value)

    if old == new:
        return
    if isinstance(new, dict) and isinstance(old, dict | None):
        for key in {**(old or {}), **new}:
            yield from _lift((*path, names.get(key, key)), (old or {}).get(key), new.get(key), names)
    elif isinstance(new, list) and isinstance(old, list | None):
        for op, items, others in (("remove", old or [], new), ("append", new, old or [])):
            named = (item for item in items if str(item) in names and item not in others)
            yield from ((_Change(op, path, lifted(item)), None) for item in named)
    elif is_number(old) and is_number(new):
        op = "add" if new > old else "subtract"
        yield _Change(op, path, lifted(abs(new - old))), None
        if str(new) in names:
            yield _Change("set", path, lifted(new)), lifted(old)
    elif not isinstance(new, dict | list):
        yield _Change("delete" if new is None else "set", path, lifted(new)), lifted(old)


def _action(name: str, tally: _Tally) -> Action:
    keys = [key for key, values in tally.values.items() if len(values) >= _USUALLY * tally.calls]
    changes = [change for change, seen in tally.changes.items() if _is_regular(change, seen, tally.calls)]
    effects = [Effect.model_validate({**change._asdict(), "path": list(change.path)}) for change in changes]
    effects = [effect for effect in effects if effect.mentions() <= set(keys)]
    conditions = (condition for change in changes for condition in _preconditions(change, tally))
    requires = [condition for condition in conditions if condition.mentions() <= set(keys)]
    return Action(
        name=name,
        parameters=_parameters(keys, requires, tally),
        requires=requires,
        effects=effects,
        observations=tally.calls,
    )


def _is_regular(change: _Change, seen: int, calls: int) -> bool:
    """Using up what an argument names shows only if it had entered the state, so it needs less support."""
    about_argument = any(str(part).startswith("{") for part in (*change.path, change.value))
    share = _AT_TIMES if about_argument and change.op in ("remove", "delete") else _USUALLY
    return seen >= max(_LEAST_SIGHTINGS, share * calls)


def _preconditions(change: _Change, tally: _Tally) -> Iterator[Condition]:
    path = list(change.path)
    if change.op == "remove":
        yield Condition(path=path, op="contains", value=change.value)
    elif change.op in ("set", "delete"):
        before = {was.value: seen for was, seen in tally.replaced.items() if was.path == change.path}
        usual = max(before, key=before.__getitem__)
        if usual != "…" and before[usual] >= _USUALLY * sum(before.values()):
            yield Condition(path=path, op="missing" if usual is None else "equals", value=usual)
        elif change.op == "delete":
            yield Condition(path=path, op="exists")


def _parameters(keys: list[str], requires: list[Condition], tally: _Tally) -> dict[str, Parameter]:
    """Draw each argument from the place where a precondition finds it, else from the values seen."""
    drawn: dict[str, Parameter] = {}
    for rule in (rule for rule in requires if rule.op != "missing"):
        path = list(rule.path)
        for depth, part in enumerate(path):
            if depth and part[1:-1] in keys and part.startswith("{"):
                drawn.setdefault(part[1:-1], Parameter(keys_of=path[:depth]))
        if isinstance(rule.value, str) and rule.value[1:-1] in keys and rule.value.startswith("{"):
            drawn.setdefault(rule.value[1:-1], Parameter(values_of=path))
    return drawn | {key: Parameter(options=_choices(tally.values[key])) for key in keys if key not in drawn}


def _choices(values: list[JsonValue]) -> list[JsonValue]:
    """The values of an argument that keeps to a few. One that is new at each call cannot be guessed."""
    distinct = list({repr(value): value for value in values}.values())
    return distinct[:_MOST_OPTIONS] if 2 * len(distinct) <= len(values) else []
