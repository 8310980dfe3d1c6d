"""GitHub Copilot CLI: the ``events.jsonl`` of a session."""

import re
from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Session, content_text, parse_call, parse_calls, sessions
from ..files.source import Source
from ..records import Run, Step, Usage
from ..values import Object, Row, as_count, as_object, as_text, as_word, dig, first

_FAMILIES = (
    "session.",
    "user.",
    "assistant.",
    "tool.",
    "system.",
    "subagent.",
    "hook.",
    "permission.",
    "skill.",
)
_EXIT_CODE = re.compile(r"exit code -?[1-9]\d{0,9}>\s*+$")


def is_row(value: Object) -> bool:
    return as_word(value.get("type")).startswith(_FAMILIES) and isinstance(value.get("data"), dict)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for events in sessions(rows, lambda row: row.get("type") == "session.start"):
        reader = _Events(Session(source))
        for row in events:
            reader.add(row)
        yield reader.main.finish()


class _Events:
    def __init__(self, main: Session) -> None:
        self.main = main
        self.step_of: dict[str, Step] = {}
        """By the id of each call."""
        self.sub_agents: dict[str, Session] = {}
        """By the id of the call that started each, and by its own."""

    def add(self, row: Row) -> None:
        kind, data = as_word(row.value.get("type")), as_object(row.value.get("data"))
        agent = as_word(data.get("parentToolCallId") or row.value.get("agentId"))
        if kind == "subagent.started":
            call = as_word(data.get("toolCallId"))
            branch = self.main.branch(as_word(data.get("agentName")) or "sub-agent", self.step_of.get(call))
            self.sub_agents |= dict.fromkeys({call, as_word(row.value.get("agentId"))} - {""}, branch)
        elif agent and agent not in self.sub_agents:
            self.sub_agents[agent] = self.main.branch("sub-agent", self.step_of.get(agent, self.main.last))
        session = self.sub_agents.get(agent, self.main)
        session.identify(data.get("sessionId"), dig(data, "context", "cwd"))
        session.run.model = session.run.model or as_word(first(data, "model", "selectedModel")) or None
        if kind == "abort" and "limit" not in as_word(data.get("reason")):
            self.main.stop("interrupted", row, as_word(data.get("reason")) or kind)
        elif (message := self._message(kind, data, session)) is None:
            session.skip_row(row.value, kind if kind.startswith(_FAMILIES) else "")
        elif step := session.take(message, row, row.value.get("timestamp")):
            self.step_of |= {call.id: step for call in message.calls if call.id}

    def _message(self, kind: str, data: Object, session: Session) -> Message | None:
        text = content_text(data.get("content"))
        if kind == "user.message":
            typed = (
                session is self.main
                and data.get("source") in (None, "user")
                and not data.get("isAutopilotContinuation")
            )
            return (
                Message("user", text)
                if text and typed
                else session.context(text or as_word(data.get("transformedContent")))
            )
        if kind == "system.notification" or (kind == "system.message" and not session.last):
            return session.context(text)
        if kind == "assistant.message":
            reply = Message(
                "agent", text, as_word(data.get("reasoningText")), calls=parse_calls(data.get("toolRequests"))
            )
            reply.usage = Usage(completion=as_count(data["outputTokens"])) if "outputTokens" in data else None
            return reply
        if (
            kind in ("tool.execution_start", "tool.user_requested")
            and as_word(data.get("toolCallId")) not in self.step_of
        ):
            return Message(
                "environment" if "user" in kind else "agent", calls=[parse_call(data)], fragment=True
            )
        if kind == "tool.execution_complete":
            return _result(data)
        if kind == "session.compaction_complete" and data.get("summaryContent"):
            return Message("environment", as_text(data["summaryContent"]), compaction=True)
        if kind in ("session.error", "abort"):
            return Message("environment", error=as_text(first(data, "message", "errorType", "reason")))
        return None


def _result(data: Object) -> Message:
    said = dig(data, "result", "content") or dig(data, "error", "message") or data.get("error")
    text = content_text(said or (None if "content" in as_object(data.get("result")) else data.get("result")))
    failed = data.get("success") is False or bool(_EXIT_CODE.search(text[-100:]))
    return Message(
        "tool", results=[Result(text, as_word(data.get("toolCallId")) or None, error=failed or None)]
    )
