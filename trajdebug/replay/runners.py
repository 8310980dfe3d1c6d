"""Runners for ``--run``. Your script makes a fresh world and an agent, and hands them to one of these.

Each restores the world by making the history's calls again, lets the agent finish, and writes the log.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from trajdebug.ingest import TrajdebugError

Message = dict[str, Any]


def resume_tool_loop(
    model: Callable[[list[Message], list[Message]], Message],
    tools: Mapping[str, Callable[..., object]],
    passed: Callable[[], bool],
    *,
    most_turns: int = 200,
) -> None:
    """``model(messages, definitions)`` gives the assistant's message in OpenAI's form."""

    def execute(call: Message) -> Message:
        try:
            result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        except Exception as error:
            result = f"Error: {type(error).__name__}: {error}"
        content = result if isinstance(result, str) else json.dumps(result, default=str)
        return {"role": "tool", "tool_call_id": call["id"], "content": content}

    resume = _read_resume()
    messages = resume["messages"]
    for call in _calls(messages):
        execute(call)
    for _ in range(most_turns):
        if _has_ended(messages):
            break
        messages.append(model(messages, resume.get("tools", [])))
        messages += [execute(call) for call in _calls(messages[-1:])]
    _write_log({"messages": messages, "success": bool(passed())})


def resume_langgraph(
    graph: Any, tools: Sequence[Any], passed: Callable[[], bool], *, config: Mapping[str, Any] | None = None
) -> None:
    """For a compiled graph that starts at its model and keeps ``messages``. ``tools`` are LangChain's."""
    from langchain_core.messages import convert_to_openai_messages
    from langgraph.errors import GraphRecursionError

    resume = _read_resume()
    messages, by_name = resume["messages"], {tool.name: tool for tool in tools}
    for call in _calls(messages):
        with suppress(Exception):  # The history already holds what a failing call said.
            by_name[call["function"]["name"]].invoke(json.loads(call["function"]["arguments"]))
    if not _has_ended(messages):
        start = {**(resume["repair"]["state"] or {}), "messages": messages}
        settings = {"recursion_limit": 400, "configurable": {"thread_id": os.urandom(8).hex()}}
        with suppress(GraphRecursionError):
            for state in graph.stream(start, settings | dict(config or {}), stream_mode="values"):
                messages = convert_to_openai_messages(state["messages"])
    _write_log({"messages": messages, "success": bool(passed())})


def resume_mini_swe_agent(agent: Any, passed: Callable[[], bool], *, tool_calls: bool = True) -> None:
    """For a ``DefaultAgent`` of version 2. With ``tool_calls=False``, commands are written as text."""
    from minisweagent.exceptions import InterruptAgentFlow

    history = _read_resume()["messages"]
    agent.messages = list(history if tool_calls else _as_text(history))
    agent.n_calls = sum(message["role"] == "assistant" for message in history)
    try:
        for call in _calls(history):
            agent.env.execute({"command": _command(call)})
    except InterruptAgentFlow as ending:
        agent.add_messages(*ending.messages)
    # The agent's own `run` would begin by emptying its messages.
    for _ in range(agent.config.step_limit or 1000):
        if agent.messages[-1].get("role") == "exit":
            break
        try:
            agent.step()
        except InterruptAgentFlow as interruption:
            agent.add_messages(*interruption.messages)
    _write_log(agent.serialize({"success": bool(passed())}))


def _as_text(messages: list[Message]) -> Iterator[Message]:
    for message in messages:
        role = "user" if message["role"] == "tool" else message["role"]
        blocks = [f"```mswea_bash_command\n{_command(call)}\n```" for call in _calls([message])]
        yield {"role": role, "content": "\n\n".join(filter(None, [message["content"], *blocks]))}


def _command(call: Message) -> str:
    arguments = json.loads(call["function"]["arguments"])
    return str(arguments.get("command", arguments.get("input", "")))


def _calls(messages: list[Message]) -> list[Message]:
    return [call for message in messages for call in message.get("tool_calls") or []]


def _has_ended(messages: list[Message]) -> bool:
    return bool(messages[-1]["role"] == "assistant")


def _read_resume() -> dict[str, Any]:
    if "TRAJDEBUG_RESUME" not in os.environ:
        raise TrajdebugError("this is a runner: give it to `trajdebug replay` or `trajdebug repair` as --run")
    return dict(json.loads(Path(os.environ["TRAJDEBUG_RESUME"]).read_text(encoding="utf-8")))


def _write_log(log: dict[str, Any]) -> None:
    Path(os.environ["TRAJDEBUG_LOG"]).write_text(json.dumps(log, default=str), encoding="utf-8")
