"""The dependency graph of a run, built in one pass over its text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from trajdebug.analysis.effects import effects_in, resources_of
from trajdebug.analysis.reports import is_report
from trajdebug.analysis.values import extract_values
from trajdebug.config import Config
from trajdebug.ingest import Run, Step

Kind = Literal["value", "resource", "delegation"]

_PARAMETER = re.compile(r'"(\w{3,60})" ?:')


class Mention(NamedTuple):
    """Where a value first appeared."""

    step: int
    field: str
    supplied: bool
    """True when the task, a user or a tool gave it; False when an agent wrote it first."""


class Dependency(NamedTuple):
    """Step ``target`` rests on the earlier step ``source``; source 0 is the task."""

    source: int
    target: int
    kind: Kind
    via: str
    """The value used, the thing changed, or the actor delegated to."""


_opening_values = lru_cache(maxsize=8)(extract_values)
"""The runs of a job mostly share their instructions."""


def is_supplied(step: Step, field: str) -> bool:
    """Whether a field was given to the agent rather than written by it."""
    if step.role != "agent" or field.endswith(("result", "observation", "rejected", "error")):
        return True
    return field == "text" and is_report(step)


class DependencyGraph:
    """B depends on A when B uses a value first seen in A, touches what A changed, or was delegated by A."""

    def __init__(self, run: Run, config: Config | None = None) -> None:
        self.run = run
        self.origins: dict[str, Mention] = {}
        self.users: dict[str, list[int]] = defaultdict(list)
        """For each value, the steps that wrote it themselves, in order."""
        self.used: dict[int, set[str]] = {}
        """For each step, the values that it wrote itself."""
        self.effects = effects_in(run, config)
        """For each step, the effect of each of its calls."""
        self._into: dict[int, list[Dependency]] = defaultdict(list)
        self._out_of: dict[int, list[Dependency]] = defaultdict(list)
        self._last_writer: dict[str, int] = {}
        self._addressed: dict[str, int] = {}
        for field, text in run.opening():
            self._introduce(_opening_values(text), Mention(0, field, True))
        for step in run.steps:
            self._add_values(step)
            if step.calls or step.state:
                self._add_resources(step)
            self._add_delegation(step)

    def dependencies(self, step: int) -> list[Dependency]:
        """What a step rests on."""
        return self._into.get(step, [])

    def dependents(self, step: int) -> list[Dependency]:
        """What rests on a step."""
        return self._out_of.get(step, [])

    def ancestors(self, *steps: int) -> set[int]:
        return _reach(steps, lambda step: (edge.source for edge in self.dependencies(step)))

    def descendants(self, *steps: int) -> set[int]:
        return _reach(steps, lambda step: (edge.target for edge in self.dependents(step)))

    def path(self, source: int, target: int) -> list[int]:
        """The shortest chain of steps from one to the other, both included; empty if there is none."""
        came_from, frontier = {source: source}, [source]
        for step in frontier:
            for edge in self.dependents(step):
                if edge.target <= target and edge.target not in came_from:
                    came_from[edge.target] = step
                    frontier.append(edge.target)
        if target not in came_from:
            return []
        chain = [target]
        while chain[-1] != source:
            chain.append(came_from[chain[-1]])
        return chain[::-1]

    def _introduce(self, values: set[str], mention: Mention) -> None:
        for value in values.difference(self.origins):
            self.origins[value] = mention

    def _link(self, source: int, target: int, kind: Kind, via: str) -> None:
        if source < target:
            edge = Dependency(source, target, kind, via)
            self._into[target].append(edge)
            self._out_of[source].append(edge)

    def _add_values(self, step: Step) -> None:
        used = self.used[step.step] = set()
        fields = step.fields()
        if step.state:
            # A graph's node writes state after its call has returned, so a patch may repeat the result.
            fields = iter(sorted(fields, key=lambda named: named[0] == "state.text"))
        for field, text in fields:
            if field.endswith(".name"):
                continue
            values = extract_values(text)
            if field.endswith("arguments") and text.startswith("{"):
                values.difference_update(_PARAMETER.findall(text))
            supplied = is_supplied(step, field)
            self._introduce(values, Mention(step.step, field, supplied))
            if not supplied or (step.role == "user" and field == "text"):
                used |= values
        for value in sorted(used):
            self.users[value].append(step.step)
            self._link(self.origins[value].step, step.step, "value", value)

    def _add_resources(self, step: Step) -> None:
        changed = [
            resource
            for call, effect in zip(step.calls, self.effects[step.step], strict=True)
            if effect != "read" and not call.error
            for resource in resources_of(call)
        ]
        if step.state and not step.state.rejected:
            changed += [".".join(edit.path) for edit in step.state.edits]
        touched = self.used[step.step].union(changed)
        for resource in sorted(touched & self._last_writer.keys()):
            self._link(self._last_writer[resource], step.step, "resource", resource)
        self._last_writer.update(dict.fromkeys(changed, step.step))

    def _add_delegation(self, step: Step) -> None:
        delegator = self._addressed.pop(step.actor, None) or step.parent
        if delegator:
            self._link(delegator, step.step, "delegation", step.actor)
        if step.recipient:
            self._addressed[step.recipient] = step.step


def _reach(starts: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> set[int]:
    reached: set[int] = set()
    pending = list(starts)
    while pending:
        for step in neighbours(pending.pop()):
            if step not in reached:
                reached.add(step)
                pending.append(step)
    return reached
