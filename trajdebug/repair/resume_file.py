"""The resume file: a request for the OpenAI or the Anthropic API, with the repair beside it."""

import json
from typing import Any, Literal

from trajdebug.analysis.state.replay import carries_state, state_after
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.repair.records import Message, Repair
from trajdebug.repair.resume import tool_name

Api = Literal["openai", "anthropic"]
APIS: tuple[Api, ...] = ("openai", "anthropic")


def resume_file(run: Run, repair: Repair, *, api: Api = "openai") -> str:
    """JSON text. Every key but ``repair`` can be passed to the API as it is."""
    if api not in APIS:
        raise TrajdebugError(f"unknown API {api!r}; choose from {', '.join(APIS)}")
    if repair.resumes_at is None:
        raise TrajdebugError(f"{run.file or run.id}: no step is blamed, so there is nothing to resume from")
    tools = _tools(run, repair.resume)
    request = _anthropic(repair.resume, tools) if api == "anthropic" else _openai(repair.resume, tools)
    notes = {
        "run": repair.run,
        "step": repair.resumes_at,
        **repair.model_dump(mode="json", include={"guidance", "keep", "undo", "redo"}),
        "state": state_after(run, repair.resumes_at - 1) if carries_state(run) else None,
        "way_out": repair.way_out and repair.way_out.model_dump(mode="json")["calls"],
    }
    present = {key: value for key, value in request.items() if value}
    return json.dumps({**present, "repair": notes}, indent=1) + "\n"


def _tools(run: Run, messages: list[Message]) -> list[dict[str, Any]]:
    """The declared tools, and an open schema for each that was called without being declared."""
    tools: dict[str, dict[str, Any]] = {}
    for tool in run.tools:
        schema = {"type": "object", "properties": {}, **(tool.parameters or {})}
        tools[tool_name(tool.name)] = {"description": tool.description, "parameters": schema}
    for call in (call["function"] for message in messages for call in message.get("tool_calls", [])):
        tools.setdefault(
            call["name"], {"description": "", "parameters": {"type": "object", "properties": {}}}
        )
    return [{"name": name, **tool} for name, tool in tools.items()]


def _openai(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
    return {"messages": messages, "tools": [{"type": "function", "function": tool} for tool in tools]}


def _anthropic(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
    system = ""
    turns: list[Message] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] == "system":
            system = message["content"]
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        else:
            turns.append({"role": role, "content": _blocks(message)})
    declared = [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
        for tool in tools
    ]
    return {"system": system, "messages": turns, "tools": declared}


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [
            {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
        ]
    blocks = [{"type": "text", "text": message["content"]}] if message["content"] else []
    for call in message.get("tool_calls", []):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return blocks
