"""A row an event, tagged as a thought, a call, a result or a message, as home-made loggers write them."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from ..chat import ROLES, Message, Result, Transcript, content_text, parse_call, parse_message
from ..files.source import Source
from ..grouping import grouped, run_key
from ..outcomes import is_error_flag, outcome_of
from ..records import Run
from ..syntax.actions import parse_action
from ..unplaced import checked
from ..values import Object, Row, as_object, as_text, as_time, as_word, dig, first

_SPELLINGS = {
    "thought": "thought thinking reasoning plan",
    "call": "action tool_call tool_use tool_start",
    "result": "observation tool_result tool_output tool_response tool_end",
    "user": "task question user user_message user_input",
    "assistant": "assistant assistant_message agent_message answer final_answer final",
    "system": "system system_prompt",
    "error": "error exception",
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TAGS = ("type", "event", "event_type", "kind")
_TEXTS = ("content", "text", "message", "output", "result", "value", "data")


def is_row(value: Object) -> bool:
    """Only an action or its result is telling. Chat has rows of the other kinds too."""
    return _kind(value) in ("call", "result") and "role" not in value


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for events in grouped(rows, run_key, source):
        transcript = Transcript(source)
        for row in _deltas_joined(events):
            fields = as_object(row.value)
            if message := _message({**as_object(fields.get("data")), **fields}):
                message.time = as_time(first(fields, "timestamp", "time"))
                transcript.take(message, row)
            elif (outcome := outcome_of(fields)) != "unknown":
                transcript.run.outcome = outcome
            else:
                transcript.skip_row(fields)
        yield checked(transcript.finish(), events)


def _deltas_joined(rows: list[Row]) -> Iterator[Row]:
    """A streamed reply, as Gemini CLI prints one, comes a few words a row."""
    for is_delta, group in groupby(rows, lambda row: dig(row.value, "delta") is True):
        pieces = list(group)
        if is_delta:
            text = "".join(as_word(row.value.get("content")) for row in pieces)
            pieces = [Row({**pieces[0].value, "content": text}, pieces[0].place)]
        yield from pieces


def _kind(fields: Object) -> str:
    return _KINDS.get(as_word(first(fields, *_TAGS)).lower(), "")


def _message(fields: Object) -> Message | None:
    kind = _kind(fields)
    if not kind or "role" in fields:
        message = parse_message(fields)
        if message and fields.get("delta") is True:
            message.fragment = True
        return message
    text = content_text(first(fields, as_word(first(fields, *_TAGS)), *_TEXTS))
    call_id = as_text(first(fields, "tool_call_id", "call_id", "tool_use_id", "id", "tool_id")) or None
    if kind == "call":
        named = first(fields, "name", "tool", "tool_name", "function")
        return Message(
            "agent",
            calls=[parse_call({"id": fields.get("tool_id"), **fields}) if named else parse_action(text)],
            fragment=True,
        )
    if kind == "result":
        error = first(fields, "is_error", "error")
        failed = is_error_flag(error) or fields.get("status") == "error"
        result = Result(text or as_word(dig(error, "message") or error), call_id, error=failed or None)
        return Message("tool", results=[result])
    if kind == "thought":
        return Message("agent", thought=text, fragment=True)
    return (
        Message("environment", error=text) if kind == "error" else Message(ROLES[kind], text, fragment=True)
    )
