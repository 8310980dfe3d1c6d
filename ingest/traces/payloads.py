"""Finds the messages, arguments and results in what frameworks record as a span's input and output."""

import re

from ..chat import Message, Result, content_text, is_message, parse_message, parse_usage
from ..syntax.pyrepr import from_fields, from_repr
from ..values import Json, Object, as_list, as_object, as_text, as_word, decoded, dig, first, joined

_MESSAGE_LISTS = (
    "messages",
    "input",
    "contents",
    "prompt",
    "prompts",
    "new_message",
    "inputs",
    "kwargs",
    "args",
)
_TASK_KEYS = ("task", "input", "question", "query", "goal", "user_input", "prompt", "message", "user_prompt")
_FIELDS = re.compile(r"role='\w+' content=")


def input_messages(value: Json, depth: int = 0) -> list[Json]:
    """The raw messages that a model was sent. A bare prompt counts as one from the user."""
    data = decoded(value)
    while (
        isinstance(data, list) and len(data) == 1 and isinstance(data[0], list) and not parse_message(data[0])
    ):
        data = data[0]  # a batch of one
    if isinstance(data, list):
        return [_written_message(item) if isinstance(item, str) else item for item in data]
    if isinstance(data, dict) and not is_message(data):
        inner = first(data, *_MESSAGE_LISTS) if depth < 3 else None
        system = first(data, "system", "instructions") or dig(data, "config", "system_instruction")
        system = content_text(dig(system, "parts") or system)
        return [{"role": "system", "content": system}] * bool(system) + input_messages(inner, depth + 1)
    return [data] if isinstance(data, dict) else [{"role": "user", "content": as_text(data)}] * bool(data)


def parsed(raws: list[Json]) -> list[Message]:
    return [message for message in map(parse_message, raws) if message]


def _written_message(text: str) -> Object:
    """Agno records each message as ``role='user' content='…'``. Any other string is a prompt."""
    return (from_fields(text) if _FIELDS.match(text) else {}) or {"role": "user", "content": text}


def output_message(value: Json) -> Message:
    """A model's reply as one message, however many items it came in."""
    data = decoded(value)
    fields = as_object(data)
    raw = _generation(fields) or first(fields, "output", "messages") or data
    if gemini := _candidate(fields):
        raw = data = gemini
    items = [data] if is_message(data) else raw if isinstance(raw, list) else [raw]
    parts = parsed(items) or [_bare_reply(value, raw, fields)]
    usage = first(fields, "usage", "usage_metadata") or dig(fields, "llm_output", "token_usage")
    return Message(
        "agent",
        joined(*(part.text for part in parts)),
        joined(*(part.thought for part in parts)),
        calls=[call for part in parts for call in part.calls],
        results=[result for part in parts for result in part.results],
        error=joined(*(part.error for part in parts)),
        usage=parts[0].usage or parse_usage(usage),
        model=parts[0].model or as_word(fields.get("model")),
    )


def _candidate(fields: Object) -> Object:
    """The reply in a Gemini response, or in Google ADK's record of one."""
    holder = as_object(next(iter(as_list(fields.get("candidates"))), fields))
    error = (
        first(holder, "error_message", "error_code")
        if "content" in holder or "error_code" in holder
        else None
    )
    parts = dig(holder, "content", "parts")
    return {"role": "model", "parts": parts or [], "error": error} if parts or error else {}


def _bare_reply(value: Json, raw: Json, fields: Object) -> Message:
    """A reply recorded with no role: as text, as content blocks, or as its calls alone."""
    has_blocks = isinstance(raw, list) and any("type" in as_object(item) for item in raw)
    content = raw if has_blocks else as_text(raw if isinstance(raw, str) else value)
    with_calls = fields if "tool_calls" in fields else {"tool_calls": None}
    return parse_message({"role": "assistant", "content": content, **with_calls}) or Message("agent")


def _generation(fields: Json) -> Json:
    """The first choice of a LangChain result."""
    choice = fields.get("generations")
    while isinstance(choice, list) and choice:
        choice = choice[0]
    return first(as_object(choice), "message", "text")


def task_of(value: Json) -> str:
    """The request that a whole trace was started with."""
    data = decoded(value)
    if task := as_word(first(as_object(data), *_TASK_KEYS)):
        return task
    return next((message.text for message in parsed(input_messages(data)) if message.role == "user"), "")


def tool_arguments(value: Json) -> str:
    fields = as_object(from_repr(decoded(value)))
    if fields.keys() == {"input"} or fields.keys() == {"input_str"}:
        return as_text(from_repr(next(iter(fields.values()))))
    if fields.keys() >= {"args", "kwargs"} and not (fields["args"] and fields["kwargs"]):
        positional = as_list(fields["args"])
        return as_text(positional[0] if len(positional) == 1 else positional or fields["kwargs"])
    return as_text(value)


def tool_result(value: Json) -> Result:
    data = decoded(value)
    if isinstance(data, dict) and data.keys() == {"output"}:
        value = data = data["output"]
    if (
        isinstance(data, dict)
        and "response" in data
        and "name" in data
        and data.keys() <= {"id", "name", "response"}
    ):
        data = {"role": "user", "parts": [{"function_response": data}]}
    message = parse_message(data) if isinstance(data, dict) else None
    if message and message.results:
        return message.results[0]
    return Result(content_text(data if isinstance(data, str) else value))
