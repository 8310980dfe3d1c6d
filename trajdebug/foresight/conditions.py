"""Conditions on a JSON state, and changes to it. A null and a missing key are the same thing."""

import json
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeGuard

from pydantic import ConfigDict, JsonValue

from trajdebug.ingest import Record, TrajdebugError

State = dict[str, JsonValue]
Arguments = Mapping[str, JsonValue]
Path = str | list[str]
"""Keys joined by dots, or a list of keys where one holds a dot. ``{name}`` stands for an argument."""

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Declared(Record):
    """Base of what users write by hand, where a misspelt key must not pass in silence."""

    model_config = ConfigDict(extra="forbid")


def fill(text: str, arguments: Arguments) -> str:
    """Replace each ``{name}`` by that argument."""
    if "{" not in text:
        return text
    return _PLACEHOLDER.sub(lambda match: str(arguments.get(match[1], match[0])), text)


def keys_of(path: Path, arguments: Arguments) -> list[str]:
    return [fill(key, arguments) for key in (path.split(".") if isinstance(path, str) else path)]


def read(state: JsonValue, keys: list[str]) -> JsonValue:
    for key in keys:
        if not isinstance(state, dict):
            return None
        state = state.get(key)
    return state


def placeholders(value: object) -> set[str]:
    """The argument names that a path or a value mentions."""
    return set(_PLACEHOLDER.findall(json.dumps(value)))


def _resolve(value: JsonValue, arguments: Arguments) -> JsonValue:
    if isinstance(value, str):
        whole = _PLACEHOLDER.fullmatch(value)
        return arguments[whole[1]] if whole and whole[1] in arguments else fill(value, arguments)
    if isinstance(value, list):
        return [_resolve(item, arguments) for item in value]
    if isinstance(value, dict):
        return {fill(key, arguments): _resolve(item, arguments) for key, item in value.items()}
    return value


def is_number(value: object) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _holds_value(container: JsonValue, value: JsonValue) -> bool:
    """Whether a list has this item, or an object has it under any key."""
    if isinstance(container, dict):
        return value in container.values()
    return isinstance(container, list) and value in container


def _numeric(compare: Callable[[Any, Any], bool]) -> Callable[[JsonValue, JsonValue], bool]:
    return lambda found, value: is_number(found) and is_number(value) and compare(found, value)


_TESTS: dict[str, tuple[str, Callable[[JsonValue, JsonValue], bool]]] = {
    "equals": ("be {}", operator.eq),
    "differs": ("not be {}", operator.ne),
    "exists": ("be set", lambda found, _: found is not None),
    "missing": ("not be set", lambda found, _: found is None),
    "contains": ("contain {}", _holds_value),
    "lacks": ("not contain {}", lambda found, value: not _holds_value(found, value)),
    "one_of": ("be one of {}", lambda found, value: _holds_value(value, found)),
    "at_least": ("be at least {}", _numeric(operator.ge)),
    "at_most": ("be at most {}", _numeric(operator.le)),
}


class _Clause(Declared):
    path: Path
    value: JsonValue = None
    value_at: Path | None = None
    """Take the value from this place in the state instead."""

    def operand(self, state: State, arguments: Arguments) -> JsonValue:
        if self.value_at is not None:
            return read(state, keys_of(self.value_at, arguments))
        return _resolve(self.value, arguments)

    def mentions(self) -> set[str]:
        return placeholders([self.path, self.value, self.value_at])


class Condition(_Clause):
    """A precondition of an action, or one part of a goal."""

    op: Literal[
        "equals", "differs", "exists", "missing", "contains", "lacks", "one_of", "at_least", "at_most"
    ] = "equals"
    message: str = ""
    """What to say when it does not hold."""

    def holds(self, state: State, arguments: Arguments | None = None) -> bool:
        arguments = arguments or {}
        found = read(state, keys_of(self.path, arguments))
        return _TESTS[self.op][1](found, self.operand(state, arguments))

    def explain(self, state: State, arguments: Arguments | None = None) -> str:
        """Say how the state falls short of it."""
        arguments = arguments or {}
        if self.message:
            return fill(self.message, arguments)
        keys = keys_of(self.path, arguments)
        wanted = _TESTS[self.op][0].format(json.dumps(self.operand(state, arguments), ensure_ascii=False))
        found = read(state, keys)
        shown = "not set" if found is None else json.dumps(found, ensure_ascii=False)
        return f"{'.'.join(keys)} must {wanted}, but is {shown}"


class Effect(_Clause):
    """One change that an action makes."""

    op: Literal["set", "delete", "add", "subtract", "append", "remove"] = "set"

    def apply(self, state: State, arguments: Arguments, before: State) -> State:
        """Return the changed state. ``value_at`` reads ``before``, the state that the action began in."""
        keys = keys_of(self.path, arguments)
        return _write(state, keys, self._changed(read(state, keys), self.operand(before, arguments), keys))

    def _changed(self, old: JsonValue, value: JsonValue, keys: list[str]) -> JsonValue:
        if self.op in ("set", "delete"):
            return value if self.op == "set" else None
        if self.op in ("add", "subtract"):
            old = 0 if old is None else old
            if is_number(old) and is_number(value):
                return old + value if self.op == "add" else old - value
        elif old is None or isinstance(old, list):
            items = list(old or [])
            if self.op == "append":
                items.append(value)
            elif value in items:
                items.remove(value)
            return items
        raise TrajdebugError(f"cannot {self.op} {value!r} at {'.'.join(keys)}, which holds {old!r}")


def _write(node: JsonValue, keys: list[str], value: JsonValue) -> State:
    """Copy only the objects along the path, so that a search can keep many states cheaply."""
    changed = dict(node) if isinstance(node, dict) else {}
    key = keys[0]
    if value is None and (len(keys) == 1 or not isinstance(changed.get(key), dict)):
        if len(keys) == 1:
            changed.pop(key, None)
    else:
        changed[key] = value if len(keys) == 1 else _write(changed.get(key), keys[1:], value)
    return changed
