"""Cline's ``api_conversation_history.json``: Anthropic messages whose calls and results may be plain text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from ..chat import Message, Result, Session, parse_message, split_injected
from ..files.source import Source
from ..records import Call, Run
from ..values import Object, Row, as_text, as_word, joined, objects

_CALL = re.compile(r"<([a-z]++(?:_[a-z]++)++|condense)>(?=\s*+<)")
_PARAMETER = re.compile(r"<(\w++)>")
_HEADER = re.compile(r"^\[\w++(?:[ :][^\n]{0,500}?(?:\n[^\n]{0,500}?){0,40}?)?\] Result:\s*+")
_SPOKEN = re.compile(r"<(task|feedback|answer|user_message)>")
_FOLDER = re.compile(r"# Current Work(?:ing|space) Directory \(([^\n]+)\) Files")
_FAILURE = ("The tool execution failed", "The user denied", "Skipping tool", "Tool was interrupted")
_EXIT_CODE = re.compile(r"Command (?:failed|executed)[^\n]{0,300}?[Ee]xit code:? -?[1-9]")


def is_row(value: Object) -> bool:
    texts = [as_word(block.get("text")) for block in objects(value.get("content"))]
    return value.get("role") == "user" and any(
        text.lstrip().startswith("<environment_details>") for text in texts
    )


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    session, path = Session(source), PurePath(source.name)
    if path.name == "api_conversation_history.json":
        session.identify(path.parent.name)
    for index, row in enumerate(rows):
        message = parse_message(row.value)
        if message is None:
            session.skip_row(row.value)
            continue
        for part in [_reply(message)] if message.role == "agent" else _heard(message, row.value, session):
            part.index = index
            session.take(part, row, row.value.get("ts"))
    yield session.finish()


def _reply(message: Message) -> Message:
    before, tag, rest = message.text.partition("<thinking>")
    thought, closed, after = rest.partition("</thinking>")
    if tag and closed:
        message.thought, message.text = joined(message.thought, thought.strip()), before + after
    prose, position, text = [], 0, message.text
    native = bool(message.calls)
    while not native and (opening := _CALL.search(text, position)):
        body = text[
            opening.end() : end if (end := text.find(f"</{opening[1]}>", opening.end())) >= 0 else None
        ]
        message.calls.append(Call(name=opening[1], arguments=as_text(_parameters(body))))
        prose.append(text[position : opening.start()].strip())
        position = opening.end() + len(body) + len(opening[1]) + 3
    message.text = joined(*prose, text[position:].strip())
    return message


def _parameters(body: str) -> Object:
    """A value may be a file that holds tags itself, so it runs to the last closing tag."""
    found, position = {}, 0
    while opening := _PARAMETER.search(body, position):
        end = body.rfind(f"</{opening[1]}>", opening.end())
        position = end if end >= 0 else len(body)
        found[opening[1]] = body[opening.end() : position].strip()
    return found


def _heard(message: Message, raw: Object, session: Session) -> Iterator[Message]:
    """A user message holds results, notices, the state of the editor, and at times the user's words."""
    if folder := _FOLDER.search(message.text):
        session.identify(None, folder[1])
    results, notices = message.results, []
    written: Result | None = None
    blocks = [as_word(block.get("text")) for block in objects(raw.get("content"))] or [message.text]
    for text in blocks:
        if header := _HEADER.match(text):
            results.append(written := Result(""))
            text = text[header.end() :]
        if text.lstrip().startswith(
            ("<environment_details>", "# task_progress", "# TODO LIST", "# Todo List")
        ):
            written = None
        elif written:
            written.text = joined(written.text, text)
        else:
            notices.append(split_injected(text)[0])
    for result in results:
        result.text = _HEADER.sub("", result.text, 1)
        result.error = (
            True if result.text.startswith(_FAILURE) or _EXIT_CODE.match(result.text) else result.error
        )
    yield Message("tool", results=results)
    spoken = [_spoken(result.text) for result in results]
    for notice in filter(None, notices):
        spoken.append(_spoken(notice))
        if notice.startswith("[ERROR]"):
            yield Message("environment", error=notice.partition("\n")[0])
        elif not spoken[-1]:
            yield session.context(notice)
    yield Message("user", joined(*spoken))


def _spoken(text: str) -> str:
    """The user's words, which Cline puts in a tag that opens the text or follows a sentence about them."""
    opening = _SPOKEN.search(text, 0, 2000)
    if not opening or not (
        opening.start() == 0 or text.startswith(("The user", "[TASK RESUMPTION]", "[Tool"))
    ):
        return ""
    return text[opening.end() :].partition(f"</{opening[1]}>")[0].strip()
