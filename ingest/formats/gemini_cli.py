"""Gemini CLI: a session as one object, or as the rows that replay into one."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Session, parse_call, parse_message, sessions
from ..files.source import Source
from ..records import Run, Usage
from ..values import Json, Object, Row, as_count, as_object, as_text, as_word, joined, objects

_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_FOLDER = re.compile(r"(?:Workspace Directories:\*\*\s+- |working in the directory: )([^\n]+)")
_PROMPTS_ITSELF = ("System: ", "This is the Gemini CLI.")


def is_row(value: Object) -> bool:
    return "projectHash" in value and not value.get("messages")


def is_document(value: Object) -> bool:
    return "projectHash" in value and bool(value.get("messages"))


def read_document(document: Row, source: Source) -> Iterator[Run]:
    return read_rows([document], source)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    seen: set[str] = set()

    def opens(row: Object) -> bool:
        """A resumed session writes its header again."""
        name = as_word(row.get("sessionId")) if "projectHash" in row else ""
        is_new = bool(name and seen) and name not in seen
        seen.update([name] if name else [])
        return is_new

    for entries in sessions(rows, opens):
        session = Session(source)
        for row in _replayed(entries, session):
            if "$rewindTo" in row.value:
                session.left_out(row.value["turns"], row)
            else:
                _add(session, row)
        yield session.finish()


def _replayed(rows: list[Row], session: Session) -> Iterable[Row]:
    messages: dict[str, Row] = {}
    for row in rows:
        holder = row.child("$set") if "$set" in row.value else row
        session.identify(as_object(holder.value).get("sessionId"))
        if "$rewindTo" in row.value:
            target, turns = as_text(row.value["$rewindTo"]), 0
            while target in messages or (messages and not turns):
                turns += messages.popitem()[1].value.get("type") == "user"
            messages[row.place] = Row({**row.value, "turns": turns}, row.place)
        elif "messages" in as_object(holder.value):
            listed = [item for item in holder.child("messages").items() if isinstance(item.value, dict)]
            earlier, messages = (
                messages,
                {as_text(item.value.get("id")) or item.place: item for item in listed},
            )
            for key in earlier.keys() - messages.keys():
                session.skip(
                    as_word(earlier[key].value.get("type")), "that Gemini CLI dropped from its history"
                )
        elif "type" in row.value:
            messages[as_text(row.value.get("id")) or row.place] = row
    return messages.values()


def _add(session: Session, row: Row) -> None:
    said, kind = row.value, row.value.get("type")
    message = _content("model" if kind == "gemini" else "user", said.get("content"))
    if kind == "gemini":
        _read_reply(said, message)
    elif kind == "user":
        _read_prompt(said, message, session)
    elif kind == "error":
        message = Message("environment", error=message.text)
    elif message.text.startswith("Request cancelled") and session.run.task:
        session.stop("interrupted", row, message.text)
        return
    else:
        session.skip_row(said, "info warning")
        return
    session.take(message, row, said.get("timestamp"))


def _content(role: str, parts: Json) -> Message:
    return parse_message({"role": role, "content": parts}) or Message("user")


def _read_prompt(said: Object, message: Message, session: Session) -> None:
    # Results that the reply already holds are repeated once the history has been rewritten.
    calls = session.last.calls if session.last else []
    message.results = message.results if any(call.result is None for call in calls) else []
    typed = _content("user", said.get("displayContent")).text
    message.compaction = "<state_snapshot>" in message.text
    if message.compaction or message.text.startswith(_PROMPTS_ITSELF):
        message.role = session.context(message.text).role
    elif typed and not typed.startswith("/"):
        message.text = typed
    if not session.run.task and (folder := _FOLDER.search(message.text)):
        session.identify(None, folder[1].strip())


def _read_reply(said: Object, message: Message) -> None:
    thoughts = [
        joined(as_word(it.get("subject")), as_word(it.get("description")))
        for it in objects(said.get("thoughts"))
    ]
    message.thought, message.model = joined(*thoughts) or message.thought, as_word(said.get("model"))
    if tokens := as_object(said.get("tokens")):
        prompt, output, thinking, cached = (
            as_count(tokens.get(key)) for key in ("input", "output", "thoughts", "cached")
        )
        message.usage = Usage(prompt=prompt, completion=(output or 0) + (thinking or 0), cached=cached)
    made = objects(said.get("toolCalls"))
    message.calls = [parse_call(raw) for raw in made] or message.calls
    for raw, call in zip(made, message.calls, strict=False):
        failed = raw.get("status") in ("error", "cancelled")
        if raw.get("result") is not None or failed:
            text = _result_text(raw.get("result")) or as_word(raw.get("resultDisplay"))
            failed = failed or (call.name == "run_shell_command" and bool(_EXIT_CODE.search(text)))
            message.results.append(Result(text, call.id, call.name, failed or None))
        if raw.get("status") == "cancelled":
            message.stopped = "interrupted"


def _result_text(parts: Json) -> str:
    """A result is a function response, which files that were read may follow as parts of their own."""
    answer = _content("user", parts)
    errors = [
        as_object(as_object(part.get("functionResponse")).get("response")).get("error")
        for part in objects(parts)
    ]
    return joined(*map(as_text, errors)) or joined(*(result.text for result in answer.results), answer.text)
