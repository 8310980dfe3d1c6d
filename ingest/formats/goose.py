"""Goose: an exported session, or an older session file with a header row."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Session, content_text, parse_call, parse_message, sessions
from ..files.source import Source
from ..records import Run
from ..values import Object, Row, as_object, as_text, as_word, dig, first, objects

_BLOCKS = ("toolRequest", "frontendToolRequest", "toolResponse")
_NOTICES = "toolConfirmationRequest actionRequired systemNotification redactedThinking"


def is_row(value: Object) -> bool:
    return _is_header(value) or any(block.get("type") in _BLOCKS for block in objects(value.get("content")))


def is_document(value: Object) -> bool:
    return "working_dir" in value and isinstance(value.get("conversation"), list)


def read_document(document: Row, source: Source) -> Iterator[Run]:
    header = {key: value for key, value in document.value.items() if key != "conversation"}
    return read_rows([Row(header), *document.child("conversation").items()], source)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for entries in sessions(rows, _is_header):
        session = Session(source)
        for row in entries:
            if _is_header(row.value):
                session.identify(row.value.get("id"), row.value["working_dir"])
                session.run.model = as_word(dig(row.value, "model_config", "model_name")) or None
            elif message := _message(row.value, session):
                session.take(message, row)
            else:
                session.skip_row(row.value)
        yield session.finish()


def _is_header(value: Object) -> bool:
    return "working_dir" in value and "role" not in value and "conversation" not in value


def _message(said: Object, session: Session) -> Message | None:
    blocks = objects(said.get("content"))
    prose = [block for block in blocks if block.get("type") not in (*_BLOCKS, *_NOTICES.split())]
    message = parse_message({**said, "content": prose if blocks else said.get("content")})
    if message is None:
        return None
    for block in blocks:
        name = as_text(block.get("id")) or None
        if block.get("type") == "toolResponse":
            message.results.append(_result(as_object(block.get("toolResult")), name))
        elif block.get("type") in _BLOCKS:
            call = parse_call({**as_object(dig(block, "toolCall", "value")), "id": name})
            message.error = message.error or as_text(dig(block, "toolCall", "error"))
            message.calls.append(call)
    if dig(said, "metadata", "userVisible") is False and not message.calls:
        message.compaction = (
            message.role == "user" and bool(session.last) and "summary" in message.text[:500].lower()
        )
        message.role = session.context(message.text).role
    return message if message.text or message.thought or message.calls or message.results else None


def _result(result: Object, call_id: str | None) -> Result:
    """A result may come twice, once for the user's eyes alone."""
    value = first(result, "value", "error")
    content = value.get("content", value) if isinstance(value, dict) else value
    shown = [block for block in objects(content) if dig(block, "annotations", "audience") != ["user"]]
    blocks = [
        {"type": "text", "text": dig(block, "resource", "text")} if "resource" in block else block
        for block in shown
    ]
    failed = result.get("status") == "error" or dig(value, "isError") is True
    return Result(content_text(blocks or content or None), call_id, error=failed or None)
