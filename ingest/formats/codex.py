"""Codex: rollout files, with or without the envelope, and the stream of ``codex exec --json``."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Transcript, content_text, parse_message, parse_tools, parse_usage
from ..files.source import Source
from ..records import Call, Run
from ..values import Json, Object, Row, as_object, as_text, as_time, as_word, dig, first

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_STREAM = (
    "thread.started",
    "turn.started",
    "turn.completed",
    "turn.failed",
    "item.started",
    "item.completed",
)
_BOOKKEEPING = "event_msg turn_context world_state ghost_snapshot compacted compaction state turn.started"
_BOOKKEEPING += " item.started item.updated todo_list developer"


def is_row(value: Object) -> bool:
    kind = value.get("type")
    return (
        (kind in _ENVELOPES and "payload" in value) or kind in _STREAM or value.get("record_type") == "state"
    )


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    session: list[Row] = []
    ancestors: set[str] = set()
    acted = False
    for row in rows:
        fields = as_object(row.value)
        if fields.get("type") in ("session_meta", "thread.started"):
            meta = as_object(fields.get("payload")) or fields
            name = as_word(first(meta, "id", "thread_id"))
            # A fork's file repeats the header of its parent, followed by the parent's rows.
            if acted and name not in ancestors:
                yield _Session(source, session).read()
                session, ancestors, acted = [], set(), False
            ancestors |= {name, as_word(meta.get("forked_from_id"))} - {""}
        acted = acted or fields.get("type") in ("response_item", "item.completed")
        session.append(Row(fields, row.place))
    yield _Session(source, session).read()


class _Session:
    def __init__(self, source: Source, rows: list[Row]) -> None:
        self.transcript = Transcript(source)
        self.run = self.transcript.run
        self.rows = rows
        events = [as_object(row.value.get("payload")) for row in rows]
        self.typed = {
            as_word(event.get("message")).strip() for event in events if event.get("type") == "user_message"
        }
        """What the user typed. Other items with the user's role are context that Codex injected."""
        self.total_tokens: Json = None

    def read(self) -> Run:
        for row in self.rows:
            if message := self._message(row.value):
                message.place, message.rows = row.place, [row.value]
                message.time = as_time(row.value.get("timestamp"))
                self.transcript.add(message)
        return self.transcript.finish()

    def _message(self, row: Object) -> Message | None:
        kind, payload = as_word(first(row, "type", "record_type")), as_object(row.get("payload"))
        event = payload.get("type") if kind == "event_msg" else kind
        self.run.model = self.run.model or as_word(payload.get("model")) or None
        if kind in ("session_meta", "thread.started") or (not kind and "instructions" in row):
            self._take_header(payload or row)
        elif event in ("token_count", "turn.completed"):
            self._take_usage(as_object(payload.get("info")), row)
        elif event in ("error", "stream_error", "turn.failed", "turn_aborted"):
            detail = payload or as_object(row.get("error")) or row
            return Message("environment", error=as_text(first(detail, "message", "reason")) or str(event))
        elif kind == "compacted" and as_word(payload.get("message")):
            return Message("environment", payload["message"])
        elif kind == "item.completed":
            return self._streamed(as_object(row.get("item")))
        elif kind == "response_item" or "payload" not in row:
            return self._item(payload or {**row, "type": kind})
        else:
            self.transcript.skip_row(row, _BOOKKEEPING)
        return None

    def _take_header(self, meta: Object) -> None:
        prompt = first(meta, "base_instructions", "instructions")
        self.run.instructions = self.run.instructions or as_word(dig(prompt, "text") or prompt)
        self.run.tools = self.run.tools or parse_tools(meta.get("dynamic_tools"))
        warning = "this session is a fork, and opens with the steps of its parent"
        if meta.get("forked_from_id") and warning not in self.run.warnings:
            self.run.warnings.append(warning)

    def _take_usage(self, info: Object, row: Object) -> None:
        """Totals are cumulative and often written twice, so an unchanged total is no new reply."""
        total, step = info.get("total_token_usage"), self.transcript.last
        if step and step.role == "agent" and (total is None or total != self.total_tokens):
            step.usage = parse_usage(info.get("last_token_usage") or row.get("usage")) or step.usage
        self.total_tokens = total or self.total_tokens

    def _item(self, item: Object) -> Message | None:
        message = parse_message(item)
        if message is None or (message.role == "system" and self.transcript.last):
            self.transcript.skip_row({"type": "developer"} if message else item, _BOOKKEEPING)
            return None
        if item.get("type") == "agent_message":
            message.role = "environment"
        elif message.role == "agent":
            message.fragment = True
        elif message.role == "user" and self.typed and not self._was_typed(item):
            message.role = "environment" if self.transcript.last else "system"
        return message

    def _was_typed(self, item: Object) -> bool:
        content = item.get("content")
        parts = [content, *content] if isinstance(content, list) else [content]
        texts = [content_text(part).strip() for part in parts]
        return any(text in self.typed for text in texts) or not texts[0].startswith(("<", "# AGENTS.md"))

    def _streamed(self, item: Object) -> Message | None:
        kind = as_word(first(item, "type", "item_type"))
        if kind == "reasoning":
            return Message("agent", thought=as_text(item.get("text")), fragment=True)
        if kind in ("agent_message", "assistant_message"):
            return Message("agent", as_text(item.get("text")), fragment=True)
        if kind == "error":
            return Message("environment", error=as_text(item.get("message")))
        arguments = first(item, "command", "arguments", "changes", "query")
        if arguments is None and "tool" not in item:
            self.transcript.skip_row(item, _BOOKKEEPING)
            return None
        result = first(item, "aggregated_output", "error", "result")
        call = Call(
            name=as_word(item.get("tool")) or {"command_execution": "shell"}.get(kind, kind),
            arguments=as_text(arguments),
            result=content_text(dig(result, "content") or dig(result, "message") or result),
            error=bool(item.get("exit_code")) or item.get("status") in ("failed", "declined"),
        )
        return Message("agent", calls=[call], fragment=True)
