"""mini-swe-agent's ``.traj.json`` files. A bare list of its messages is read as chat."""

from collections.abc import Iterator

from ..chat import Message, Transcript, add_conversation, parse_usage, read_messages
from ..files.source import Source
from ..outcomes import outcome_of
from ..records import Run
from ..values import Object, Row, as_number, as_object, as_time, as_word, dig, objects


def is_document(value: Object) -> bool:
    return as_word(value.get("trajectory_format")).startswith("mini-swe-agent") and "messages" in value


def read_document(document: Row, source: Source) -> Iterator[Run]:
    info = as_object(document.value.get("info"))
    model = as_word(dig(info, "config", "model", "model_name"))
    transcript = Transcript(source, Run(outcome=outcome_of(document.value), model=model or None))
    messages = read_messages(_unwrapped(document.child("messages").items()), transcript)
    for message in messages:
        _add_extra(message, as_object(as_object(message.rows[0]).get("extra")))
    closing = messages.pop() if messages and as_object(messages[-1].rows[0]).get("role") == "exit" else None
    add_conversation(messages, transcript, runs_text=True)
    status = as_word(info.get("exit_status"))
    if status and status.lower() != "submitted":
        transcript.fail(
            (closing and closing.text) or status, closing.place if closing else "info.exit_status"
        )
    elif closing and transcript.last and transcript.last.calls and transcript.last.calls[-1].result is None:
        submit = transcript.last.calls[-1]
        submit.result, submit.result_message = closing.text, closing.index
    yield transcript.finish()


def _unwrapped(rows: list[Row]) -> list[Row]:
    """With the Responses API a reply is stored as the whole response, whose items make one message."""
    unwrapped = []
    for row in rows:
        reply = as_object(row.value)
        if reply.get("object") == "response":
            items = [as_object(item.value) for item in row.child("output").items()]
            blocks = [
                block
                for item in items
                for block in (objects(item.get("content")) if item.get("type") == "message" else [item])
            ]
            row = Row(
                {
                    "role": "assistant",
                    "content": blocks,
                    "usage": reply.get("usage"),
                    "extra": reply.get("extra"),
                },
                row.place,
            )
        unwrapped.append(row)
    return unwrapped


def _add_extra(message: Message, extra: Object) -> None:
    message.usage = message.usage or parse_usage(dig(extra, "response", "usage"))
    message.time = message.time or as_time(extra.get("timestamp"))
    if (code := as_number(extra.get("returncode"))) is not None:
        for result in message.results:
            result.error = code != 0
