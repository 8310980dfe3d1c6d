"""Copilot Chat in VS Code: an exported chat, or a saved session, whole or as rows of changes."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Session, parse_call, parse_calls, sessions
from ..files.source import Source
from ..records import Run
from ..values import Json, Object, Row, as_list, as_object, as_text, as_word, dig, first, joined, objects

_FOLDER = re.compile(r"workspace with the following folders:\s+- ([^\n]+)")
_CANCELLED = 2
_WHOLE, _APPEND = 0, 2


def is_row(value: Object) -> bool:
    return value.get("kind") == _WHOLE and is_document(as_object(value.get("v")))


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for changes in sessions(rows, is_row):
        chat = as_object(changes[0].value.get("v"))
        for row in changes[1:]:
            try:
                _apply(row.value, chat)
            except (LookupError, TypeError, ValueError, AttributeError):
                source.warnings.append(f"{row.place}: skipped a change that does not fit the chat")
        yield from read_document(Row(chat), source)


def _apply(change: Object, holder: Json) -> None:
    *path, key = change["k"]
    for part in path:
        holder = holder[part]
    if change["kind"] == _APPEND:
        holder[key] = as_list(holder.get(key))[: change.get("i")] + as_list(change.get("v"))
    else:
        holder[key] = change.get("v")


def is_document(value: Object) -> bool:
    return isinstance(value.get("requests"), list)


def read_document(document: Row, source: Source) -> Iterator[Run]:
    session = Session(source)
    session.identify(document.value.get("sessionId"))
    for row in document.child("requests").items():
        _add_request(session, Row(as_object(row.value), row.place))
    yield session.finish()


def _add_request(session: Session, row: Row) -> None:
    request, metadata = row.value, as_object(dig(row.value, "result", "metadata"))
    context = _leaves(metadata.get("renderedGlobalContext"))
    folder = _FOLDER.search(context)
    session.identify(metadata.get("sessionId"), folder and folder[1].strip())
    session.instruct("" if session.last else context)
    session.run.model = session.run.model or as_word(request.get("modelId")) or None
    prompt = as_word(dig(request, "message", "text") or request.get("message"))
    # A click on a button, such as "Continue", is stored as a request too.
    asked = session.context(prompt) if request.get("confirmation") else Message("user", prompt)
    session.take(asked, row.child("message"), request.get("timestamp"))
    rounds = row.child("result").child("metadata").child("toolCallRounds").items()
    for turn in rounds:
        session.take(_round(as_object(turn.value), as_object(metadata.get("toolCallResults"))), turn)
        session.take(Message("environment", as_word(dig(turn.value, "summary")), compaction=True), turn)
    for message in [] if rounds else _displayed(objects(request.get("response"))):
        session.take(message, row.child("response"))
    error = as_text(dig(request, "result", "errorDetails", "message"))
    if request.get("isCanceled") or dig(request, "modelState", "value") == _CANCELLED or error == "Canceled":
        session.stop("interrupted", row, "Canceled")
    elif error:
        session.take(Message("environment", error=error), row.child("result"))


def _round(turn: Object, results: Object) -> Message:
    thought = dig(turn, "thinking", "text")
    message = Message(
        "agent", as_word(turn.get("response")), _leaves(thought), calls=parse_calls(turn.get("toolCalls"))
    )
    message.results = [
        Result(
            _leaves(results[call.id]), call.id, call.name, True if dig(results[call.id], "hasError") else None
        )
        for call in message.calls
        if call.id in results
    ]
    return message


def _displayed(parts: list[Object]) -> list[Message]:
    """What the chat showed, which is all there is of a request that has no rounds."""
    replies = [Message("agent")]
    # A call is shown again as its state changes, and the last copy is the fullest.
    latest = {as_text(part.get("toolCallId")): part for part in parts}
    for part in parts:
        kind = part.get("kind", "markdownContent")
        if kind in ("markdownContent", "thinking") and replies[-1].calls:
            replies.append(Message("agent"))
        reply = replies[-1]
        if kind == "markdownContent":
            reply.text += as_word(dig(part, "content", "value") or part.get("value"))
        elif kind == "inlineReference":
            reply.text += as_word(first(as_object(part.get(kind)), "name", "path"))
        elif kind == "thinking":
            reply.thought += _leaves(part.get("value"))
        elif kind == "toolInvocationSerialized" and (
            shown := latest.pop(as_text(part.get("toolCallId")), None)
        ):
            _add_shown_call(shown, reply)
    return [reply for reply in replies if reply.text or reply.thought or reply.calls]


def _add_shown_call(part: Object, reply: Message) -> None:
    details, own = as_object(part.get("resultDetails")), as_object(part.get("toolSpecificData"))
    given = details.get("input") or dig(own, "commandLine", "original") or first(own, "rawInput", "command")
    call = parse_call(
        {
            "name": part.get("toolId"),
            "arguments": given or _leaves(part.get("invocationMessage")),
            "id": part.get("toolCallId"),
        }
    )
    reply.calls.append(call)
    if part.get("isComplete"):
        text = _leaves(
            details.get("output") or own.get("terminalCommandOutput") or part.get("pastTenseMessage")
        )
        failed = details.get("isError") or dig(own, "terminalCommandState", "exitCode")
        reply.results.append(Result(text, call.id, call.name, True if failed else None))


def _leaves(node: Json) -> str:
    """The text of a tree of prompt nodes, or of a list of them."""
    if isinstance(node, str):
        return node
    if isinstance(node, dict):
        inner = first(node, "text", "value", "content", "node", "children")
        if "children" in node:
            return "".join(map(_leaves, as_list(inner)))
        return "\n" * (node.get("lineBreakBefore") is True and not as_word(inner).startswith("\n")) + _leaves(
            inner
        )
    return joined(*map(_leaves, as_list(node)))
