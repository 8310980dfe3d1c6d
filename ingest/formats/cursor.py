"""Cursor: the stream of its CLI, and the agent transcripts that the editor saves."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Session, content_text, parse_call, parse_message, sessions
from ..files.source import Source
from ..records import Run
from ..values import Json, Object, Row, as_object, as_text, as_word, dig, first, joined

# What Cursor adds to the arguments that the model wrote.
_OWN_ARGUMENTS: tuple[str, ...] = (
    "toolCallId",
    "simpleCommands",
    "hasInputRedirect",
    "hasOutputRedirect",
    "parsingResult",
)
_OWN_ARGUMENTS += ("fileOutputThresholdBytes", "skipApproval", "timeoutBehavior")
_OUTCOMES = ("success", "failure", "error", "rejected")


def is_row(value: Object) -> bool:
    if "session_id" in value:
        streamed = value.get("type") in ("thinking", "tool_call") and "subtype" in value
        return streamed or (value.get("type") == "assistant" and "timestamp_ms" in value)
    return value.keys() == {"role", "message"} and isinstance(dig(value, "message", "content"), list)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for events in sessions(rows, lambda row: row.get("subtype") == "init"):
        stream = _Stream(Session(source))
        for row in events:
            stream.add(row)
        stream.flush()
        yield stream.session.finish()


class _Stream:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.pieces: list[Row] = []
        """The thinking and the text of the reply under way, which come a few words a row."""
        self.started: set[str] = set()

    def add(self, row: Row) -> None:
        event, kind, session = row.value, row.value.get("type"), self.session
        session.identify(event.get("session_id"), event.get("cwd"))
        if kind in ("thinking", "assistant"):
            self.pieces.append(row)
            return
        self.flush()
        if kind == "tool_call":
            self._add_call(row)
        elif kind == "result" and (event.get("is_error") or event.get("subtype", "success") != "success"):
            session.take(
                Message("environment", error=as_text(first(event, "error", "result", "subtype"))), row
            )
        elif "message" in event and (
            message := parse_message({"role": first(event, "role", "type"), **as_object(event["message"])})
        ):
            context, tag, query = message.text.partition("<user_query>")
            if tag and message.role == "user":
                session.take(session.context(context.strip()), row)
                message.text = query.partition("</user_query>")[0].strip()
            session.take(message, row)
        else:
            session.run.model = session.run.model or as_word(event.get("model")) or None
            session.skip_row(event, "system result connection retry interaction_query turn_ended")

    def flush(self) -> None:
        pieces, self.pieces = self.pieces, []
        reply, said = Message("agent", fragment=True), list[str]()
        reply.thought = "".join(as_word(row.value.get("text")) for row in pieces)
        for row in pieces:
            reply.reply = as_word(row.value.get("model_call_id")) or reply.reply
            said += filter(None, [content_text(dig(row.value, "message", "content"))])
        # With partial output on, the pieces are followed by their sum.
        reply.text = said[-1] if said and "".join(said[:-1]).strip() == said[-1].strip() else "".join(said)
        if reply.text or reply.thought:
            self.session.take(
                reply,
                Row([row.value for row in pieces], pieces[0].place),
                pieces[0].value.get("timestamp_ms"),
            )

    def _add_call(self, row: Row) -> None:
        event, tools = row.value, as_object(row.value.get("tool_call"))
        key = next((key for key in tools if key.endswith("ToolCall") or key == "function"), "")
        body, call_id = as_object(tools.get(key)), as_text(event.get("call_id"))
        given = {
            name: value for name, value in as_object(body.get("args")).items() if name not in _OWN_ARGUMENTS
        }
        message = Message("agent", fragment=True, reply=as_word(event.get("model_call_id")))
        if call_id not in self.started:
            self.started.add(call_id)
            message.calls = [
                parse_call({"name": key.removesuffix("ToolCall"), "arguments": given, **body, "id": call_id})
            ]
            self.session.take(message, row, event.get("timestamp_ms"))
        if event.get("subtype") == "completed":
            self.started.remove(call_id)
            result = as_object(body.get("result"))
            step = self.session.answer(
                _result(result, call_id), Message("tool", place=row.place, rows=[event])
            )
            step.stopped = "rejected" if "rejected" in result else step.stopped


def _result(result: Object, call_id: str) -> Result:
    outcome = next((key for key in _OUTCOMES if key in result), "")
    detail: Json = result.get(outcome, result)
    fields = as_object(detail)
    if "stdout" in fields or "exitCode" in fields:
        detail = joined(as_word(fields.get("stdout")), as_word(fields.get("stderr")))
    else:
        detail = first(fields, "content", "errorMessage", "error", "reason") or detail or outcome
    return Result(
        content_text(detail),
        call_id or None,
        error=bool(result) and (outcome != "success" or bool(fields.get("exitCode"))),
    )
