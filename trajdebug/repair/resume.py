"""Rebuilds the conversation up to the step to redo, as messages that the OpenAI API accepts.

Names, ids and arguments are also kept to what the Anthropic API accepts, so that one history serves both.
"""

import json
import re
from collections.abc import Iterator

from trajdebug.ingest import Call, Run, Step
from trajdebug.repair.records import Message

_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NO_RESULT = "(no result was recorded)"
_NO_OUTPUT = "(no output)"


def history(run: Run, before: int, guidance: str) -> list[Message]:
    """The instructions, the task, the steps before ``before`` and any guidance. Failed calls are marked."""
    messages = [{"role": "system", "content": run.instructions}] if run.instructions.strip() else []
    messages.append({"role": "user", "content": run.task if run.task.strip() else "(no task was recorded)"})
    steps = [step for step in run.steps[: before - 1] if not is_told_by_parent(run, step)]
    team = len({step.actor for step in steps if step.role == "agent"}) > 1
    ids: set[str] = set()
    for step in steps:
        messages += _messages(step, ids, signed=team)
    # A step's observation came before its mistake, and the retry has to answer it again.
    messages += _user(run.step(before).observation) if before <= len(run.steps) else []
    return messages + _user(guidance)


def without_marks(messages: list[Message]) -> list[Message]:
    """OpenAI's messages have no place to say that a call failed."""
    return [{key: part for key, part in message.items() if key != "is_error"} for message in messages]


def tool_name(name: str) -> str:
    if _NOT_IN_NAMES.search(name) and not name.isascii():
        name = _NOT_IN_NAMES.sub(lambda match: f"{ord(match[0]):x}", name)  # keeps Chinese names apart
    return _NOT_IN_NAMES.sub("_", name)[:64] or "tool"


def is_told_by_parent(run: Run, step: Step) -> bool:
    """A sub-agent has a conversation of its own; the main one holds only the result of the call to it."""
    return bool(step.parent and run.step(step.parent).calls)


def _user(text: str) -> list[Message]:
    return [{"role": "user", "content": text}] if text.strip() else []


def _messages(step: Step, ids: set[str], *, signed: bool) -> Iterator[Message]:
    yield from _user(step.observation)
    if step.role != "agent":
        acts = [f"{call.name} {call.arguments}\n{_result(call)}" for call in step.calls]
        yield from _user("\n\n".join(filter(None, [step.text, *acts])))
        return
    parts = [step.thought, step.text, step.state.text if step.state else ""]
    text = "\n\n".join(part for part in dict.fromkeys(parts) if part.strip())
    text = f"{step.actor}: {text}" if text and signed else text
    if step.calls:
        call_ids = [_unique_id(call, step.step, ids) for call in step.calls]
        calls = [
            {
                "id": id_,
                "type": "function",
                "function": {"name": tool_name(call.name), "arguments": arguments_of(call)},
            }
            for id_, call in zip(call_ids, step.calls, strict=True)
        ]
        yield {"role": "assistant", "content": text or None, "tool_calls": calls}
        for id_, call in zip(call_ids, step.calls, strict=True):
            mark = {"is_error": True} if call.error else {}
            yield {"role": "tool", "tool_call_id": id_, "content": _result(call), **mark}
    elif text:
        yield {"role": "assistant", "content": text}
    if step.state and step.state.rejected:
        yield from _user(step.state.rejected)


def _result(call: Call) -> str:
    return _NO_RESULT if call.result is None else call.result if call.result.strip() else _NO_OUTPUT


def _unique_id(call: Call, step: int, taken: set[str]) -> str:
    """Logs reuse ids, leave them out, or hold ones that an API would refuse."""
    chosen = call.id if call.id and _CALL_ID.fullmatch(call.id) else f"call_{step}"
    attempt = len(taken)
    while chosen in taken:
        attempt += 1
        chosen = f"call_{step}_{attempt}"
    taken.add(chosen)
    return chosen


def arguments_of(call: Call) -> str:
    """A JSON object: the logged one, or else the logged text under ``input``."""
    try:
        parsed = json.loads(call.arguments or "{}")
        json.dumps(parsed, allow_nan=False)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, dict):
        return call.arguments or "{}"
    return json.dumps({"input": call.arguments}, ensure_ascii=False)
