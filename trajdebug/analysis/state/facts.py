"""A state as a set of facts, and a step as the facts that it changed."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from trajdebug.analysis.state.replay import Path, State, committed_edits
from trajdebug.ingest import Run, StateEdit, apply_edit, copy_value, value_at

Scalar = str | int | float | bool

_NAMING_FIELDS = ("id", "key", "name")


class Fact(NamedTuple):
    """A value at a path, or one item of the list there."""

    path: Path
    value: Scalar
    listed: bool = False


class Change(NamedTuple):
    """A fact that a step wrote (``new``), removed (``old``) or overwrote (both)."""

    step: int
    old: Fact | None
    new: Fact | None

    @property
    def fact(self) -> Fact:
        fact = self.new or self.old
        assert fact is not None
        return fact


def facts_of(value: Any, path: Path = ()) -> Iterator[Fact]:
    """Null holds no fact. An object in a list is addressed by its id, so that its place does not matter."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from facts_of(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _item_facts(item, path)
    elif value is not None:
        yield Fact(path, value if value == value else "NaN")


def _item_facts(item: Any, path: Path) -> Iterator[Fact]:
    if isinstance(item, dict) and (field := _naming_field(item)):
        yield Fact(path, item[field], listed=True)
        yield from facts_of({key: item[key] for key in item if key != field}, (*path, str(item[field])))
    elif isinstance(item, dict | list):
        yield Fact(path, json.dumps(item, ensure_ascii=False, sort_keys=True), listed=True)
    elif item is not None:
        yield Fact(path, item if item == item else "NaN", listed=True)


def _naming_field(item: dict[str, Any]) -> str | None:
    fields = (*_NAMING_FIELDS, *(key for key in item if key.endswith(("_id", "Id"))))
    return next((field for field in fields if isinstance(item.get(field), str | int)), None)


def changes_of(run: Run) -> Iterator[Change]:
    """Every change of the run in order, with the initial state as step 0."""
    state: State = copy_value(run.initial_state or {})
    yield from (Change(0, None, fact) for fact in facts_of(state))
    for step in run.steps:
        balance: Counter[Fact] = Counter()
        for edit in committed_edits(step):
            _tally(state, edit, balance)
            apply_edit(state, edit)
        yield from _paired(step.step, balance)


def _tally(state: State, edit: StateEdit, balance: Counter[Fact]) -> None:
    path = tuple(edit.path)
    if not edit.delete:
        for depth in range(1, len(path)):
            if not isinstance(parent := value_at(state, path[:depth]), dict):
                balance.subtract(facts_of(parent, path[:depth]))
        balance.update(facts_of(edit.value, path))
    old = value_at(state, path)
    if not (edit.extend and isinstance(old, list)):
        balance.subtract(facts_of(old, path))


def _paired(step: int, balance: Counter[Fact]) -> Iterator[Change]:
    written = {fact.path: fact for fact, count in balance.items() if count > 0 and not fact.listed}
    for fact, count in balance.items():
        if count < 0:
            yield from [Change(step, fact, None if fact.listed else written.pop(fact.path, None))] * -count
    for fact, count in balance.items():
        if count > 0 and (fact.listed or fact.path in written):
            yield from [Change(step, None, fact)] * count


def number_in(fact: Fact | None) -> float | None:
    if fact is None or fact.listed or isinstance(fact.value, str | bool) or abs(fact.value) > 1e30:
        return None
    return float(fact.value)


def path_text(path: Path) -> str:
    return ".".join(path)


def value_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
