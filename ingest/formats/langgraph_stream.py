"""``graph.stream()``: each node's new messages ("updates"), or the whole state again ("values")."""

from collections.abc import Iterable, Iterator

from ..chat import parse_message, read_conversation
from ..files.source import Source
from ..records import Run
from ..values import Json, Object, Row, as_list, as_object, as_word, dig
from . import chat


def is_row(value: Object) -> bool:
    if "messages" in value:
        return bool(_ids(value))
    messages = [
        parse_message(raw) for update in value.values() for raw in as_list(dig(update, "messages"))[:3]
    ]
    is_update = all(update is None or isinstance(update, dict) for update in value.values())
    roles = {message.role for message in messages if message and message.dialect == "langgraph"}
    return is_update and len(roles) == 1


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    state: Row | None = None
    updates: list[Row] = []
    for row in rows:
        fields = as_object(row.value)
        if "messages" not in fields:
            updates += [message for node in fields for message in row.child(node).child("messages").items()]
            continue
        earlier = _ids(state.value) if state else []
        if state and not (earlier and earlier == _ids(fields)[: len(earlier)]):
            yield from chat.read_document(state, source)
        state = row
    if state:
        yield from chat.read_document(state, source)
    elif updates:
        yield read_conversation(updates, source)


def _ids(state: Object) -> list[str]:
    """The ids of a state's messages, which LangGraph gives to every one. Empty for any other list."""
    messages = as_list(state.get("messages"))
    opening = parse_message(messages[0]) if messages else None
    ids = [message_id(raw) for raw in messages] if opening and opening.dialect == "langgraph" else []
    return ids if all(ids) else []


def message_id(raw: Json) -> str:
    return as_word(dig(raw, "kwargs", "id") or dig(raw, "data", "id") or dig(raw, "id"))
