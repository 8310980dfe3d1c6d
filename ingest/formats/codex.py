"""Codex: rollout files, with or without the envelope, and the stream of ``codex exec --json``."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Session, content_text, parse_message, parse_tools, parse_usage
from ..files.source import Source
from ..outcomes import error_text
from ..records import Call, Run
from ..values import Json, Object, Row, as_count, as_object, as_text, as_word, dig, first, joined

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
_BOOKKEEPING += " item.started item.updated todo_list developer inter_agent_communication_metadata"
_FAILURE = re.compile(
    r"(?:Script (?:failed|terminated)|(?:apply_patch|exec_command|write_stdin|exec)(?: verification)? failed"
    r"|(?:patch|exec command) rejected|unsupported (?:custom tool )?call"
    r"|failed in sandbox|sandbox (?:error|denied)"
    r"|tool call (?:error|failed)|err:|aborted$|approval policy is|invalid patch)",
    re.IGNORECASE,
)
_CONTEXT = re.compile(
    r"# AGENTS\.md instructions|<([a-z]++[_-][\w-]++|INSTRUCTIONS|skill)\b[^<>]*+>.*</\1>$", re.DOTALL
)
_IDE_REQUEST = re.compile(r"^## My request(?: for Codex)?:\n", re.MULTILINE)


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


def _typed(event: Object) -> str:
    if dig(event, "item", "type") == "UserMessage":
        return content_text(event["item"].get("content")).strip()
    return as_word(event.get("message")).strip() if event.get("type") == "user_message" else ""


def _reports_failure(event: Object) -> bool:
    """Whether this is the event that ends a patch or an MCP call, and says that it failed."""
    if event.get("type") == "mcp_tool_call_end":
        return bool(dig(event, "result", "Err") or dig(event, "result", "Ok", "isError"))
    return event.get("type") == "patch_apply_end" and event.get("success") is False


class _Session:
    def __init__(self, source: Source, rows: list[Row]) -> None:
        self.transcript = Session(source)
        self.run = self.transcript.run
        events = [as_object(row.value.get("payload")) for row in rows]
        self.typed = set(map(_typed, events)) - {""}
        """What the user typed. Other items with the user's role are context that Codex injected."""
        self.failed = {as_word(event.get("call_id")) for event in events if _reports_failure(event)}
        self.rows = self._still_standing(rows)
        self.total_tokens: Json = None

    def _still_standing(self, rows: list[Row]) -> list[Row]:
        """Drop the turns that were rolled back. The row that says so stays."""
        kept: list[Row] = []
        prompts: list[int] = []
        for row in rows:
            payload = as_object(row.value.get("payload"))
            if payload.get("type") == "thread_rolled_back":
                turns = min(as_count(payload.get("num_turns")) or 0, len(prompts))
                if turns:
                    del kept[prompts[-turns] :], prompts[-turns:]
            elif payload.get("role") == "user" and self._own_words(payload):
                prompts.append(len(kept))
            kept.append(row)
        return kept

    def read(self) -> Run:
        for row in self.rows:
            payload = as_object(row.value.get("payload"))
            if payload.get("type") == "thread_rolled_back":
                self.transcript.left_out(as_count(payload.get("num_turns")) or 0, row)
            elif payload.get("type") == "undo_completed" and payload.get("success"):
                self.transcript.revert(self.transcript.turn_start())
            elif message := self._message(row.value):
                self.transcript.take(message, row, row.value.get("timestamp"))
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
            said = as_text(first(detail, "message", "reason")) or str(event)
            return Message(
                "environment", error=said, stopped="interrupted" if said == "interrupted" else None
            )
        elif event in ("task_complete", "turn_complete") and payload.get("error"):
            said = error_text(payload["error"])
            last = self.transcript.last
            return None if last and last.error == said else Message("environment", error=said)
        elif kind == "compacted" and as_word(payload.get("message")):
            return Message("environment", payload["message"], compaction=True)
        elif kind == "item.completed":
            return self._streamed(as_object(row.get("item")))
        elif kind == "response_item" or "payload" not in row:
            return self._item(payload or {**row, "type": kind})
        else:
            self.transcript.identify(None, payload.get("cwd"))
            self.transcript.instruct(as_word(dig(payload, "state", "agents_md", "text")))
            self.transcript.skip_row(row, _BOOKKEEPING)
        return None

    def _take_header(self, meta: Object) -> None:
        self.transcript.identify(first(meta, "id", "thread_id"), meta.get("cwd"))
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
        elif message.role == "user" and not self._own_words(item):
            message.role = self.transcript.context(message.text).role
        elif message.role == "user":
            own = self._own_words(item)
            if "# AGENTS.md instructions" in message.text:
                self.transcript.instruct(message.text.replace(own, "").strip())
            message.text = own
        for result in message.results:
            if result.id in self.failed or _FAILURE.match(result.text):
                result.error = True
        return message

    def _own_words(self, item: Object) -> str:
        """A user item without the parts that Codex or its editor extension added."""
        content = item.get("content")
        texts = (
            [content_text([part]) for part in content] if isinstance(content, list) else [as_text(content)]
        )
        whole = joined(*texts)
        if whole.strip() not in self.typed and self.typed.isdisjoint(map(str.strip, texts)):
            if self.typed and whole.lstrip().startswith("<") and "[image]" not in texts:
                return ""
            whole = joined(*(text for text in texts if not _CONTEXT.match(text.strip())))
        return _IDE_REQUEST.split(whole, 1)[-1] if whole.lstrip().startswith("# ") else whole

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
