"""Claude Code: session files, and the stream that ``claude -p --output-format stream-json`` prints."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Session, content_text, parse_message
from ..files.source import Source
from ..outcomes import error_text
from ..records import Run, Step
from ..values import Object, Row, as_object, as_text, as_time, as_word, decoded, dig, first

_COMMAND = re.compile(r"\s*+<command-(?:name|message)>")
_LOCAL_OUTPUT = ("<local-command-", "Caveat: The messages below")
_FROM_THE_HARNESS = ("<task-notification>", "<bash-stdout>", "<bash-stderr>", "<teammate-message")
_SUMMARY = "This session is being continued from a previous conversation"
_BOOKKEEPING = "summary system attachment progress mode permission-mode file-history-snapshot ai-title"
_BOOKKEEPING += " custom-title last-prompt queue-operation agent-name stream_event result rate_limit_event"


def is_row(value: Object) -> bool:
    if "session_id" in value and "sessionId" not in value:
        return "parent_tool_use_id" in value or value.get("subtype") == "init"
    return "type" in value and ("parentUuid" in value or isinstance(value.get("message"), dict))


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    session = _Session(source)
    for row in rows:
        if session.ends_before(as_object(row.value)):
            yield session.main.finish()
            session = _Session(source)
        session.add(Row(as_object(row.value), row.place))
    yield session.main.finish()


class _Session:
    def __init__(self, source: Source) -> None:
        self.main = Session(source)
        self.id = ""
        self.transcript_of: dict[str, Session] = {}
        """By row id, and for a sub-agent also by the id of the call that started it."""
        self.delegations: dict[str, tuple[Step, str]] = {}
        """The step and the sub-agent's name, by call id and by prompt."""
        self.prompted_after: dict[str, int] = {}
        """How many steps there were when a prompt first followed this row."""
        self.command: Message | None = None

    def ends_before(self, row: Object) -> bool:
        """A fork or a resumed session changes its id too, but carries on the chain of rows."""
        session = as_word(first(row, "sessionId", "session_id"))
        is_root = row.get("subtype") == "init" or (
            row.get("parentUuid", "") is None and not row.get("isSidechain")
        )
        is_new = as_word(row.get("uuid")) not in self.transcript_of and not row.get("logicalParentUuid")
        return is_root and is_new and session != self.id and bool(self.main.run.steps)

    def add(self, row: Row) -> None:
        fields, uuid = row.value, as_word(row.value.get("uuid"))
        if uuid in self.transcript_of:
            self.main.skip(as_word(fields.get("type")), "repeated from earlier in the file")
            return
        if dig(fields, "data", "type") == "agent_progress":
            fields = {
                **as_object(fields["data"].get("message")),
                "parent_tool_use_id": fields.get("parentToolUseID"),
            }
            uuid = as_word(fields.get("uuid"))
        message = _message(fields)
        transcript = self._transcript(fields, message)
        if uuid:
            self.transcript_of[uuid] = transcript
        self.main.identify(None, fields.get("cwd"))
        if dig(fields, "attachment", "type") == "nested_memory":
            self.main.instruct(as_word(dig(fields, "attachment", "content", "content")))
        if message is None:
            self.main.skip_row(fields, _BOOKKEEPING)
            return
        self._note_session(fields, message)
        message.place, message.rows, message.time = row.place, [row.value], as_time(fields.get("timestamp"))
        if transcript is self.main and self._is_command(fields, message):
            return
        if message.role == "user":
            message.compaction = bool(fields.get("isCompactSummary")) or message.text.startswith(_SUMMARY)
        typed_in_shell = message.text.startswith("<bash-input>")
        if message.compaction or _is_injected(fields, message) or (typed_in_shell and not self.main.run.task):
            message.role = transcript.context(message.text).role
        if step := transcript.add(message):
            self._note_delegations(step, message)
            if step.role == "user" and (step.parent or typed_in_shell):
                step.role = "environment"

    def _note_session(self, fields: Object, message: Message) -> None:
        session, warnings = as_word(first(fields, "sessionId", "session_id")), self.main.run.warnings
        if self.id and session not in ("", self.id) and self.main.last:
            warnings.append(
                f"steps 1 to {len(self.main.run.steps)} come from the session that this one continues"
            )
        self.id = session or self.id
        # A sub-agent's own file carries the id of its parent's session.
        agent = as_word(fields.get("agentId")) if fields.get("isSidechain") else ""
        if not self.main.last or not (agent or fields.get("isSidechain")):
            self.main.run.session = "/".join(filter(None, (self.id, agent))) or None
        parent = as_word(fields.get("parentUuid"))
        if parent and message.role == "user" and not message.results and not fields.get("isMeta"):
            if parent in self.prompted_after:
                warnings.append(
                    f"rewound after step {len(self.main.run.steps)}; the abandoned steps are kept"
                )
                self.main.revert(self.prompted_after[parent])
            self.prompted_after[parent] = len(self.main.run.steps)

    def _transcript(self, fields: Object, message: Message | None) -> Session:
        if call_id := as_word(fields.get("parent_tool_use_id")):
            if call_id not in self.transcript_of:
                self.transcript_of[call_id] = self._branch(call_id)
            return self.transcript_of[call_id]
        # A sub-agent's own file has nothing but sidechain rows.
        if not fields.get("isSidechain") or not self.main.last:
            return self.main
        known = self.transcript_of.get(as_word(fields.get("parentUuid")))
        return known or (self._branch(message.text) if message else self.main)

    def _branch(self, key: str) -> Session:
        step, name = self.delegations.get(key, (self.main.last, ""))
        return self.main.branch(name or "sub-agent", step)

    def _note_delegations(self, step: Step, message: Message) -> None:
        for call in message.calls:
            arguments = as_object(decoded(call.arguments)) if '"prompt"' in call.arguments else {}
            for key in filter(None, (call.id, as_word(arguments.get("prompt")))):
                self.delegations[key] = (step, as_word(arguments.get("subagent_type")))

    def _is_command(self, fields: Object, message: Message) -> bool:
        """Hold a slash command back until the next row shows whether it went to the model."""
        command, self.command = self.command, None
        if message.role == "user" and _COMMAND.match(message.text):
            self.command = message
            return True
        if message.role == "user" and message.text.startswith(_LOCAL_OUTPUT):
            self.main.skip("local command", "that the model did not answer")
            return True
        expands = message.role == "user" and bool(fields.get("isMeta"))
        if command is None or not (expands or message.role == "agent"):
            return False
        arguments = command.text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
        if expands and arguments:
            message.role = "environment" if self.main.last else "system"
            self.main.add(message)
        command.text = arguments or (message.text if expands else command.text)
        self.main.add(command)
        return expands


def _is_injected(fields: Object, message: Message) -> bool:
    flagged = fields.get("isMeta") or (message.role == "user" and fields.get("isSynthetic"))
    origin = dig(fields, "origin", "kind") if message.role == "user" else None
    return (
        bool(flagged)
        or origin not in (None, "human", "channel")
        or message.text.startswith(_FROM_THE_HARNESS)
    )


def _message(fields: Object) -> Message | None:
    kind = fields.get("type")
    if isinstance(said := fields.get("message"), dict) and (kind in ("user", "assistant") or "role" in said):
        message = parse_message({"role": kind, "content": None, **said})
        if message and (fields.get("isApiErrorMessage") or message.model == "<synthetic>"):
            message.model, message.usage = "", None
            if fields.get("isApiErrorMessage") or fields.get("error"):
                message.error, message.text = message.text, ""
        if message and fields.get("isAbortedMidStream"):
            message.stopped = "interrupted"
        return message
    if dig(fields, "attachment", "type") == "queued_command":
        return Message("user", content_text(fields["attachment"].get("prompt")))
    if kind == "system" and fields.get("subtype") in ("api_error", "error"):
        return Message("environment", error=error_text(fields.get("error")))
    if kind == "result" and (fields.get("is_error") or as_word(fields.get("subtype")).startswith("error")):
        return Message(
            "environment",
            error=as_text(fields.get("result") or fields.get("errors") or fields.get("subtype")),
        )
    return None
