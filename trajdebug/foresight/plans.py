"""Reads a plan, and finds the inputs that none of its earlier calls yields."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from trajdebug.analysis.values import argument_leaves
from trajdebug.foresight.history import History, arguments_of
from trajdebug.foresight.records import Reason
from trajdebug.ingest import UNNAMED, Call, Tool, TrajdebugError, decode_text, parse_call, parse_tools

_REFERENCE = re.compile(
    r"\$\{(?P<a>[\w.\[\]-]{1,80})\}|\{\{ ?(?P<b>[\w.\[\]-]{1,80}) ?\}\}"
    r"|\$(?P<c>(?:step_?)?\d{1,4}\.[A-Za-z_][\w.\[\]]{0,80})|<(?P<d>[a-z]+(?:_[a-z]+){1,5})>"
)
_NUMBERED = re.compile(r"(?:steps?[_.]?)?(\d{1,4})(?:\.(.*))?")
_WRAPPERS = ("calls", "tool_calls", "plan", "steps")


def read_json(given: str | bytes, name: str) -> Any:
    """A JSON document, or JSON Lines as a list."""
    text = given if isinstance(given, str) else decode_text(given, name)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        try:
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            raise TrajdebugError(f"{name}: not valid JSON: {error}") from error


def read_plan(document: Any, name: str = "the plan") -> list[Call]:
    """One call or a list of them, as ``{"name", "arguments"}`` or in OpenAI's or Anthropic's shape."""
    if isinstance(document, Mapping):
        document = next((document[key] for key in _WRAPPERS if isinstance(document.get(key), list)), document)
    items = document if isinstance(document, list | tuple) else [document]
    calls = [item if isinstance(item, Call) else parse_call(item) for item in items]
    for number, call in enumerate(calls, 1):
        if call.name == UNNAMED:
            raise TrajdebugError(f'{name}: call {number} should look like {{"name": …, "arguments": {{…}}}}')
    if not calls:
        raise TrajdebugError(f"{name}: holds no call")
    return [Call(name=_encodable(call.name), arguments=_encodable(call.arguments)) for call in calls]


def _encodable(text: str) -> str:
    """Half a surrogate pair is legal in JSON, and nowhere else."""
    return text.encode(errors="replace").decode()


def read_tools(document: Any, name: str = "the tools") -> list[Tool]:
    """Tool declarations in OpenAI's, Anthropic's or MCP's shape, bare or under ``tools``."""
    if isinstance(document, Mapping):
        document = document.get("tools", [document])
    items = document if isinstance(document, list | tuple) else []
    tools = [tool for item in items for tool in ([item] if isinstance(item, Tool) else parse_tools([item]))]
    if not tools or len(tools) < len(items):
        raise TrajdebugError(f"{name}: expected a list of tool declarations, each with a name")
    return tools


def reference_in(value: object) -> str | None:
    """What a placeholder such as ``${1.order_id}`` or ``{{order_id}}`` stands for."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return match[match.lastgroup] if match and match.lastgroup else None


def has_references(value: Any) -> bool:
    return any(reference_in(leaf) for _, leaf in argument_leaves(value))


def missing_inputs(
    call: Call,
    earlier: Sequence[Call],
    failing: set[int],
    history: History,
    yields: Callable[[str], set[str]],
) -> Iterator[Reason]:
    """``failing`` numbers the earlier calls expected to fail; ``yields`` gives a tool's known result keys."""
    for key, leaf in argument_leaves(arguments_of(call)):
        if (reference := reference_in(leaf)) and (gap := _gap(reference, earlier, failing, history, yields)):
            text = f"{key} is “{leaf}”, but {gap[0]}."
            yield Reason(kind="missing_input", layer="history", text=text, risk=gap[1])


def _gap(
    reference: str,
    earlier: Sequence[Call],
    failing: set[int],
    history: History,
    yields: Callable[[str], set[str]],
) -> tuple[str, float] | None:
    if numbered := _NUMBERED.fullmatch(reference):
        number, field = int(numbered[1]), _last_key(numbered[2] or "")
        if not 1 <= number <= len(earlier):
            return f"there is no call {number} before this one", 1.0
        if number in failing:
            return f"call {number} will probably fail", 0.7
        keys = yields(earlier[number - 1].name)
        if field and keys and field not in keys:
            return f"no stored result of {earlier[number - 1].name} has “{field}”", 0.8
        return None
    field = _last_key(reference)
    # A tool whose results are unknown may yield anything.
    may_yield = any(not (keys := yields(past.name)) or field in keys for past in earlier)
    if may_yield or (history.known and history.has_seen(field)):
        return None
    return f"no earlier call yields “{field}”", 0.8


def _last_key(path: str) -> str:
    keys = re.findall(r"[A-Za-z_]\w*", path)
    return keys[-1] if keys and keys not in (["result"], ["output"]) else ""
