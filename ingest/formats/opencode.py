"""OpenCode: the stream of ``opencode run --format json``, an export, and the database of all sessions."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby

from ..chat import Message, Result, Session
from ..files.source import Source
from ..grouping import grouped
from ..records import Call, Run, Usage
from ..values import (
    Json,
    Object,
    Row,
    as_count,
    as_object,
    as_text,
    as_word,
    decoded,
    dig,
    first,
    joined,
    objects,
)

_PARTS = "step-start step-finish snapshot patch agent retry compaction"


def is_row(value: Object) -> bool:
    return "sessionID" in value and (isinstance(value.get("part"), dict) or value.get("type") == "error")


def is_document(value: Object) -> bool:
    return any(
        "parts" in message and dig(message, "info", "role") for message in objects(value.get("messages"))[:3]
    )


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for events in grouped(rows, lambda row: as_word(dig(row.value, "sessionID")), source):
        session = Session(source)
        for _, group in groupby(events, lambda row: dig(row.value, "part", "messageID") or row.place):
            turn = list(group)
            opening = as_object(turn[0].value)
            session.identify(opening.get("sessionID"))
            if not is_row(opening):
                session.skip_row(opening)
                continue
            info = {
                "role": "assistant",
                "error": opening.get("error"),
                "time": {"created": opening.get("timestamp")},
            }
            _add(
                session, Row({"info": info, "parts": [dig(row.value, "part") for row in turn]}, turn[0].place)
            )
        yield session.finish()


def read_document(document: Row, source: Source) -> Iterator[Run]:
    session, info = Session(source), as_object(document.value.get("info"))
    session.identify(info.get("id"), info.get("directory"))
    undone, kept = dig(info, "revert", "messageID"), None
    for row in document.child("messages").items():
        if undone and dig(row.value, "info", "id") == undone:
            kept = len(session.run.steps)
        _add(session, row)
    if kept is not None:
        session.revert(kept)
    yield session.finish()


def read_binary(source: Source) -> Iterator[Run]:
    try:
        with closing(_opened(source)) as database:
            names = database.execute(
                "SELECT id FROM session WHERE id IN (SELECT session_id FROM message) ORDER BY time_created"
            )
            for (name,) in names.fetchall():
                yield from read_document(Row(exported(database, name), f"session {name}:"), source)
    except sqlite3.Error as error:
        raise source.error(
            f"this is an SQLite database, but not a readable one of OpenCode's ({error})"
        ) from None


def exported(database: sqlite3.Connection, session: str) -> Object:
    """One session of OpenCode's database, as ``opencode export`` would write it."""
    folder, undone = database.execute(
        "SELECT directory, revert FROM session WHERE id = ?", [session]
    ).fetchone()
    rows = database.execute(
        "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", [session]
    )
    messages: Object = {
        name: {"info": {**as_object(decoded(data)), "id": name}, "parts": []} for name, data in rows
    }
    for name, data in database.execute(
        "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", [session]
    ):
        if name in messages:
            messages[name]["parts"].append(decoded(data))
    return {
        "info": {"id": session, "directory": folder, "revert": decoded(undone)},
        "messages": [*messages.values()],
    }


def _opened(source: Source) -> sqlite3.Connection:
    """A file is opened in place, read-only, since its newest rows may still be in the journal beside it."""
    if source.log.path:
        return sqlite3.connect(f"{source.log.path.as_uri()}?mode=ro", uri=True)
    data = bytearray(b"".join(source.chunks()))
    data[18:20] = b"\1\1"  # in memory there can be no write-ahead log
    database = sqlite3.connect(":memory:")
    database.deserialize(data)
    return database


def _add(session: Session, row: Row) -> None:
    info, parts = as_object(dig(row.value, "info")), objects(dig(row.value, "parts"))
    session.identify(info.get("sessionID"), dig(info, "path", "cwd"))
    for message in _prompt(parts, session) if info.get("role") == "user" else _replies(info, parts, session):
        session.take(message, row, dig(info, "time", "created"))


def _prompt(parts: list[Object], session: Session) -> Iterator[Message]:
    typed, injected = [], []
    for part in parts:
        text = "[file]" if part.get("type") == "file" else as_word(first(part, "text", "prompt"))
        if part.get("synthetic") or part.get("ignored"):
            injected.append(text)
        else:
            typed.append(text)
    yield Message("user", joined(*typed))
    yield session.context(joined(*injected))


def _replies(info: Object, parts: list[Object], session: Session) -> list[Message]:
    """A message holds a reply for each ``step-start``."""
    replies = [Message("agent")]
    for part in parts:
        kind, reply = part.get("type"), replies[-1]
        if kind == "step-start" and (reply.text or reply.calls):
            replies.append(Message("agent"))
        elif kind == "step-finish":
            reply.usage = _usage(part.get("tokens"))
        elif kind == "text":
            reply.text = joined(reply.text, as_word(part.get("text")))
        elif kind == "reasoning":
            reply.thought = joined(reply.thought, as_word(part.get("text")))
        elif kind == "tool":
            _add_call(part, reply)
        elif kind not in _PARTS.split():
            session.skip_row(part)
    last = replies[-1]
    last.usage, last.model = last.usage or _usage(info.get("tokens")), as_word(info.get("modelID"))
    error = as_text(dig(info, "error", "data", "message") or dig(info, "error", "name") or info.get("error"))
    if dig(info, "error", "name") == "MessageAbortedError":
        last.stopped, last.text = "interrupted", last.text or ("" if last.calls else error)
    else:
        last.error = error
    if info.get("summary") is True:
        last.role, last.compaction = "environment", True
    return replies


def _add_call(part: Object, reply: Message) -> None:
    state = as_object(part.get("state"))
    call = Call(
        name=as_text(part.get("tool")),
        arguments=as_text(state.get("input")),
        id=as_word(part.get("callID")) or None,
    )
    reply.calls.append(call)
    if state.get("status") in ("completed", "error"):
        code = dig(state, "metadata", "exit")
        failed = True if state["status"] == "error" else None if code is None else code != 0
        reply.results.append(Result(as_text(first(state, "error", "output")), call.id, call.name, failed))


def _usage(tokens: Json) -> Usage | None:
    """``input`` leaves out the cache. Only the total tells whether ``output`` counts the reasoning."""
    if not isinstance(tokens, dict):
        return None
    fresh, output, reasoning, total = (
        as_count(tokens.get(key)) or 0 for key in ("input", "output", "reasoning", "total")
    )
    read, written = (as_count(dig(tokens, "cache", key)) or 0 for key in ("read", "write"))
    prompt = fresh + read + written
    return Usage(
        prompt=prompt, completion=output + reasoning * (total == prompt + output + reasoning), cached=read
    )
