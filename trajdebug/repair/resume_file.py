"""The resume file: a request for a model's API, with the repair beside it."""

import json
from typing import Any, Literal

from trajdebug.analysis.state.replay import carries_state, state_after
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.repair.records import Message, Repair
from trajdebug.repair.resume import history, without_marks
from trajdebug.repair.tools import definitions

Api = Literal["openai", "anthropic", "responses"]
APIS: tuple[Api, ...] = ("openai", "anthropic", "responses")


def resume_file(run: Run, repair: Repair, *, api: Api = "openai") -> str:
    """JSON text. Every key but ``repair`` can be passed to the API as it is."""
    if repair.resumes_at is None:
        raise TrajdebugError(f"{run.file or run.id}: no step is blamed, so there is nothing to resume from")
    plan = repair.model_dump(mode="json", include={"keep", "undo", "redo"})
    plan["way_out"] = repair.way_out and repair.way_out.model_dump(mode="json")["calls"]
    return resume_from(run, repair.resumes_at, repair.guidance, api=api, plan=plan)


def resume_from(
    run: Run, step: int, guidance: str, *, api: Api = "openai", plan: dict[str, Any] | None = None
) -> str:
    """The resume file for taking ``step`` anew. Without a plan, all that follows it is redone."""
    notes = {
        "run": run.id,
        "step": step,
        "guidance": guidance,
        "keep": list(range(1, step)),
        "undo": [],
        "redo": list(range(step, len(run.steps) + 1)),
        "state": state_after(run, step - 1) if carries_state(run) else None,
        "way_out": None,
        **(plan or {}),
    }
    return json.dumps({**request_at(run, step, guidance, api), "repair": notes}, indent=1) + "\n"


def request_at(run: Run, step: int, guidance: str = "", api: Api = "openai") -> dict[str, Any]:
    if api not in APIS:
        raise TrajdebugError(f"unknown API {api!r}; choose from {', '.join(APIS)}")
    form = {"openai": _openai, "anthropic": _anthropic, "responses": _responses}[api]
    request = form(history(run, step, guidance), [tool.model_dump() for tool in definitions(run)])
    return {key: value for key, value in request.items() if value}


def _openai(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
    declared = [{"type": "function", "function": tool} for tool in tools]
    return {"messages": without_marks(messages), "tools": declared}


def _responses(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
    items: list[Message] = []
    for message in messages:
        if message["role"] == "tool":
            result = {"call_id": message["tool_call_id"], "output": message["content"]}
            items.append({"type": "function_call_output", **result})
        elif message["content"]:
            items.append({"role": message["role"], "content": message["content"]})
        items += [
            {"type": "function_call", "call_id": call["id"], **call["function"]}
            for call in message.get("tool_calls", [])
        ]
    # This API takes a schema as strict unless told otherwise, which a logged one seldom is.
    return {"input": items, "tools": [{"type": "function", **tool, "strict": False} for tool in tools]}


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
        result: Message = {key: message[key] for key in ("content", "is_error") if key in message}
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], **result}]
    blocks = [{"type": "text", "text": message["content"]}] if message["content"] else []
    for call in message.get("tool_calls", []):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return blocks
