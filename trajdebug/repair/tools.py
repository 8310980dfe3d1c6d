"""The tools of a resumed run: as they were defined, or else as their calls show them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from glob import escape
from typing import Any

from trajdebug.config import Config
from trajdebug.foresight.plans import read_json
from trajdebug.ingest import Call, LogFile, Run, Tool, TrajdebugError, parse_tools
from trajdebug.repair.resume import arguments_of, tool_name

_TYPES = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_DEEPEST = 8
_NO_WAY_BACK = re.compile(
    r"(?i)\b(?:cannot|can't|can not) be (?:undone|reversed|reverted)|(?<!not )\birreversibl"
    r"|\bpermanently (?:delete|remove|erase)|不可(?:撤销|逆|恢复)|无法(?:撤销|恢复)"
)


def read_tools(file: LogFile) -> list[Tool]:
    """A JSON list of definitions in any provider's form, or a request that holds one."""
    document = read_json(file.read_bytes(), file.name)
    if tools := parse_tools(document.get("tools", document) if isinstance(document, dict) else document):
        return tools
    raise TrajdebugError(f"{file.name}: holds no tool definitions")


def with_tools(run: Run, tools: Sequence[Tool]) -> Run:
    """The run with the user's definitions in place of the logged ones of the same names."""
    merged = {tool.name: tool for tool in (*run.tools, *tools)}
    return run.model_copy(update={"tools": list(merged.values())})


def definitions(run: Run) -> list[Tool]:
    """A bare name that was never called is a provider's built-in tool, of which nothing is known."""
    tools = {tool_name(tool.name): tool for tool in run.tools if tool.parameters or tool.description}
    for guess in _guessed(run):
        description = tools[guess.name].description if guess.name in tools else ""
        tools[guess.name] = guess.model_copy(update={"description": description})
    return [
        Tool(
            name=name,
            description=tool.description,
            parameters={"type": "object", "properties": {}, **(tool.parameters or {})},
        )
        for name, tool in tools.items()
    ]


def remarks_on_tools(run: Run) -> list[str]:
    names = ", ".join(tool.name for tool in _guessed(run))
    remark = (
        f"The log gives no schema for {names}, so their arguments are inferred from their calls, "
        "and a tool that was never called may be missing. You can give your own definitions (--tools FILE)."
    )
    return [remark] if names else []


def inferred_tools(calls: Iterable[Call]) -> list[Tool]:
    seen: dict[str, list[Any]] = defaultdict(list)
    for call in calls:
        seen[tool_name(call.name)].append(json.loads(arguments_of(call)))
    return [Tool(name=name, parameters=_schema(values)) for name, values in seen.items()]


def with_described_effects(run: Run, config: Config | None) -> Config:
    """A tool is irreversible when its own description says so, unless the user has declared otherwise."""
    config = config or Config()
    described = (
        escape(tool.name)
        for tool in run.tools
        if _NO_WAY_BACK.search(tool.description) and tool.name not in config.write
    )
    return replace(config, irreversible=(*config.irreversible, *described))


def _guessed(run: Run) -> list[Tool]:
    defined = {tool.name for tool in run.tools if tool.parameters}
    return inferred_tools(call for step in run.steps for call in step.calls if call.name not in defined)


def _schema(values: list[Any], depth: int = 0) -> dict[str, Any]:
    """Nothing is marked as required, since a few calls cannot show that."""
    kinds = sorted({_TYPES[type(value)] for value in values if value is not None})
    if not kinds or depth > _DEEPEST:
        return {}
    schema: dict[str, Any] = {"type": kinds[0] if len(kinds) == 1 else kinds}
    if "array" in kinds:
        items = [item for value in values if isinstance(value, list) for item in value]
        schema["items"] = _schema(items, depth + 1)
    if "object" in kinds:
        fields: dict[str, list[Any]] = defaultdict(list)
        for key, field in (pair for value in values if isinstance(value, dict) for pair in value.items()):
            fields[key].append(field)
        schema["properties"] = {key: _schema(found, depth + 1) for key, found in fields.items()}
    return schema
