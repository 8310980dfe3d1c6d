"""Actions with preconditions and effects, whether declared in a file or learned from runs."""

import json
import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path as FilePath
from typing import Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from trajdebug.foresight.conditions import Arguments, Condition, Declared, Effect, Path, State, keys_of, read
from trajdebug.ingest import Record, TrajdebugError, decode_text
from trajdebug.text.validation import first_fault


class PlannedCall(Record):
    """A call that has not been made yet."""

    name: str
    arguments: dict[str, JsonValue] = Field(default_factory=dict)

    def __str__(self) -> str:
        shown = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in self.arguments.items())
        return f"{self.name}({', '.join(shown)})"


class Parameter(Declared):
    """The values that a search may try for one argument. Paths may name earlier parameters."""

    options: list[JsonValue] = Field(default_factory=list)
    keys_of: Path | None = None
    """The keys of the object at this path."""
    values_of: Path | None = None
    """The items of the list, the values of the object, or the single value at this path."""

    def candidates(self, state: State, arguments: Arguments) -> list[JsonValue]:
        found = list(self.options)
        if self.keys_of is not None and isinstance(
            node := read(state, keys_of(self.keys_of, arguments)), dict
        ):
            found += node
        if self.values_of is not None:
            node = read(state, keys_of(self.values_of, arguments))
            found += node.values() if isinstance(node, dict) else node if isinstance(node, list) else [node]
        return list({repr(value): value for value in found if value is not None}.values())


class Action(Declared):
    """A tool as the world sees it: what must hold before a call, and what the call changes."""

    name: str
    description: str = ""
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    requires: list[Condition] = Field(default_factory=list)
    effects: list[Effect] = Field(default_factory=list)
    observations: int | None = None
    """For a learned action, the number of calls that it was learned from."""

    @model_validator(mode="after")
    def _names_only_its_parameters(self) -> Self:
        for clause in (*self.requires, *self.effects):
            if unknown := clause.mentions() - self.parameters.keys():
                raise ValueError(f"{self.name} has no parameter {min(unknown)}")
        return self

    def unmet(self, state: State, arguments: Arguments) -> list[str]:
        """Why the call would fail in this state; empty when it can be made."""
        if absent := [name for name in self.parameters if name not in arguments]:
            return [f"the argument {name} is missing" for name in absent]
        return [rule.explain(state, arguments) for rule in self.requires if not rule.holds(state, arguments)]

    def apply(self, state: State, arguments: Arguments) -> State:
        after = state
        for effect in self.effects:
            after = effect.apply(after, arguments, state)
        return after

    def bindings(self, state: State, bound: Arguments | None = None) -> Iterator[dict[str, JsonValue]]:
        """Yield each set of arguments that meets the preconditions, keeping those in ``bound``."""
        return self._bind(state, {}, bound or {})

    def _bind(self, state: State, chosen: State, bound: Arguments) -> Iterator[dict[str, JsonValue]]:
        if not all(rule.holds(state, chosen) for rule in self._decidable[len(chosen)]):
            return
        if len(chosen) == len(self.parameters):
            yield chosen
            return
        name = list(self.parameters)[len(chosen)]
        for value in [bound[name]] if name in bound else self.parameters[name].candidates(state, chosen):
            yield from self._bind(state, {**chosen, name: value}, bound)

    @cached_property
    def _decidable(self) -> list[list[Condition]]:
        """Preconditions by how many parameters must be chosen first, so that dead ends are cut early."""
        position = {name: index for index, name in enumerate(self.parameters, 1)}
        groups: list[list[Condition]] = [[] for _ in range(len(position) + 1)]
        for rule in self.requires:
            groups[max((position[name] for name in rule.mentions()), default=0)].append(rule)
        return groups


class ActionModel(Declared):
    """What each action needs and does. States are never changed in place."""

    actions: list[Action] = Field(default_factory=list)
    goal: list[Condition] = Field(default_factory=list)

    def action(self, name: str) -> Action | None:
        return next((action for action in self.actions if action.name == name), None)

    def applicable(self, state: State) -> Iterator[PlannedCall]:
        """Yield every call that can be made in this state, in a fixed order."""
        for action in self.actions:
            for arguments in action.bindings(state):
                yield PlannedCall(name=action.name, arguments=arguments)

    def unmet(self, state: State, call: PlannedCall) -> list[str]:
        action = self.action(call.name)
        return action.unmet(state, call.arguments) if action else [f"there is no action {call.name}"]

    def apply(self, state: State, call: PlannedCall) -> State:
        """The state after the call. Preconditions are not checked: see ``unmet``."""
        action = self.action(call.name)
        if action is None:
            raise TrajdebugError(f"there is no action {call.name}")
        return action.apply(state, call.arguments)


def unmet_goal(state: State, goal: list[Condition]) -> list[Condition]:
    """The parts of a goal that do not hold yet; empty once it is reached."""
    return [condition for condition in goal if not condition.holds(state)]


def goal_from_state(wanted: State) -> list[Condition]:
    """The goal of matching a partial state, in which null means that the key must be gone."""

    def leaves(node: JsonValue, keys: list[str]) -> Iterator[Condition]:
        if isinstance(node, dict):
            for key, child in node.items():
                yield from leaves(child, [*keys, key])
        else:
            yield Condition(path=keys, op="missing" if node is None else "equals", value=node)

    return list(leaves(wanted, []))


def load_actions(path: str | FilePath) -> ActionModel:
    """Read declared actions from a JSON or TOML file."""
    try:
        return parse_actions(FilePath(path).read_bytes(), str(path))
    except OSError as error:
        raise TrajdebugError(f"{path}: {error.strerror}") from error


def parse_actions(content: bytes, path: str) -> ActionModel:
    """The same from a file's content, such as an upload."""
    try:
        text = decode_text(content, path)
        document = tomllib.loads(text) if FilePath(path).suffix.lower() == ".toml" else json.loads(text)
        return ActionModel.model_validate({"actions": document} if isinstance(document, list) else document)
    except ValidationError as error:
        raise TrajdebugError(f"{path}: {first_fault(error)}") from error
    except ValueError as error:
        raise TrajdebugError(f"{path}: cannot be parsed: {error}") from error
