"""Patches to an agent's JSON state, as edits: reading them, applying them, and finding them by comparison."""

from collections.abc import Iterator

from ..records import StateEdit
from ..values import Json, Object, as_word, first

_DELETING = {"delete", "del", "remove", "unset", "clear"}
_SETTING = {"set", "add", "replace", "put", "update", "upsert", "assign"}
_APPENDING = {"append", "push", "extend"}


def same_value(one: Json, other: Json) -> bool:
    """Equality as JSON has it: ``true`` is not ``1``, and NaN is itself."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_value(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_value, one, other))
    if one != other:
        return bool(one != one and other != other)
    return isinstance(one, bool) == isinstance(other, bool)


def copy_value(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: copy_value(item) for key, item in value.items()}
    return [copy_value(item) for item in value] if isinstance(value, list) else value


def value_at(state: Json, path: list[str] | tuple[str, ...]) -> Json:
    """The value at a path of object keys; None where there is none."""
    for key in path:
        state = state.get(key) if isinstance(state, dict) else None
    return state


def apply_edit(state: Object, edit: StateEdit) -> None:
    """Change the state in place. It never shares an object with the edit."""
    *parents, key = edit.path
    for parent in parents:
        if not isinstance(state.get(parent), dict):
            if edit.delete:
                return
            state[parent] = {}
        state = state[parent]
    if edit.delete:
        state.pop(key, None)
    elif edit.extend and isinstance(state.get(key), list):
        state[key] += copy_value(edit.value)
    else:
        state[key] = copy_value(edit.value)


def merge_edits(state: Object, patch: Object, path: tuple[str, ...] = ()) -> Iterator[StateEdit]:
    """What a merge patch asks for: objects merge, lists are replaced, and null deletes (RFC 7386)."""
    for key, value in patch.items():
        if value is None:
            yield StateEdit(path=[*path, key], delete=True)
        elif isinstance(value, dict) and isinstance(state.get(key), dict):
            yield from merge_edits(state[key], value, (*path, key))
        else:
            yield StateEdit(path=[*path, key], value=_without_nulls(value))


def _without_nulls(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(item) for key, item in value.items() if item is not None}


def state_diff(before: Object, after: Object, path: tuple[str, ...] = ()) -> Iterator[StateEdit]:
    """The edits that turn one state into another. Here null is a value like any other."""
    for key in before:
        if key not in after:
            yield StateEdit(path=[*path, key], delete=True)
    for key, new in after.items():
        old = before.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from state_diff(old, new, (*path, key))
        elif key in before and same_value(old, new):
            continue
        elif old and isinstance(old, list) and isinstance(new, list) and same_value(old, new[: len(old)]):
            yield StateEdit(path=[*path, key], value=new[len(old) :], extend=True)
        else:
            yield StateEdit(path=[*path, key], value=new)


def merge_patch(before: Object, after: Object) -> Object:
    """The merge patch that turns one state into another."""
    patch: Object = {key: None for key in before if key not in after}
    for key, new in after.items():
        if not same_value(old := before.get(key), new):
            patch[key] = merge_patch(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return patch


def operation_edits(state: Object, operation: Json) -> list[StateEdit]:
    """What one named operation asks for. Null is kept as a value. Raises ValueError for an unknown one."""
    if not isinstance(operation, dict):
        raise ValueError("an operation that is not an object")
    name = as_word(first(operation, "op", "operation", "type", "action")).lower()
    path, value = _path(state, first(operation, "path", "key", "field")), operation.get("value")
    if name == "merge" and isinstance(value, dict):
        for key in reversed(path):
            value = {key: value}
        return list(merge_edits(state, value))
    if not path or name not in _DELETING | _SETTING | _APPENDING:
        raise ValueError(f"the operation {name or 'without a name'}{'' if path else ' with no path'}")
    for depth in range(1, len(path)):
        if isinstance(items := value_at(state, path[:depth]), list):
            changed = _edit_inside(copy_value(items), path[depth:], name, value)
            return [StateEdit(path=path[:depth], value=changed)]
    if name in _APPENDING:
        return [StateEdit(path=path, value=value if name == "extend" else [value], extend=True)]
    if name == "remove" and value is not None and isinstance(items := value_at(state, path), list):
        return [StateEdit(path=path, value=[item for item in items if not same_value(item, value)])]
    return [StateEdit(path=path, delete=True) if name in _DELETING else StateEdit(path=path, value=value)]


def _path(state: Object, written: Json) -> list[str]:
    """A list of keys, a JSON Pointer, or keys joined by dots."""
    if isinstance(written, list):
        return [str(key) for key in written]
    text = as_word(written)
    if text in state:
        return [text]
    if text.startswith("/"):
        return [key.replace("~1", "/").replace("~0", "~") for key in text[1:].split("/")]
    return text.removeprefix("$.").split(".") if text else []


def _edit_inside(items: list[Json], path: list[str], name: str, value: Json) -> list[Json]:
    """Edits address object keys only, so one that reaches into a list replaces that list."""
    node: Json = items
    try:
        for key in path[:-1]:
            node = node[int(key) if isinstance(node, list) else key]
        last = (len(node) if path[-1] == "-" else int(path[-1])) if isinstance(node, list) else path[-1]
        if name in _DELETING:
            del node[last]
        elif name in _APPENDING:
            node[last] += value if name == "extend" else [value]
        elif isinstance(node, list) and (name == "add" or last == len(node)):
            node.insert(int(last), value)
        else:
            node[last] = value
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"the operation {name} on a list item that does not exist") from None
    return items
