"""OpenHands: the events of V0 (``action`` or ``observation``) and of the V1 SDK (``kind``)."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Result, Transcript, content_text, parse_call, parse_tools, parse_usage
from ..files.source import Source
from ..outcomes import outcome_of
from ..records import Call, Run, Usage
from ..values import Object, Row, as_count, as_object, as_text, as_word, dig, first, joined, objects

_BOOKKEEPING = "null agent_state_changed change_agent_state recall condensation condensation_request"
_BOOKKEEPING += " ConversationStateUpdateEvent Condensation CondensationRequest PauseEvent TokenEvent"
_FAILED_STATES = ("error", "stuck")


def is_row(value: Object) -> bool:
    if "source" not in value:
        return False
    acts = ("action" in value and "args" in value) or ("observation" in value and "extras" in value)
    return acts or as_word(value.get("kind")).endswith("Event")


def is_document(value: Object) -> bool:
    return bool(_events(Row(value)))


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    yield _Events(source).read(rows)


def read_document(document: Row, source: Source) -> Iterator[Run]:
    events = _Events(source)
    events.run.outcome = outcome_of(document.value)
    run = events.read(_events(document), as_word(document.value.get("error")))
    run.task = run.task or as_word(document.value.get("instruction"))
    yield run


def _events(document: Row) -> list[Row]:
    for key in ("history", "events", "trajectory", "items"):
        rows = document.child(key).items()
        # Early evaluation output lists [action, observation] pairs.
        rows = [event for row in rows for event in (row.items() if isinstance(row.value, list) else [row])]
        if any(is_row(as_object(row.value)) for row in rows[:5]):
            return rows
    return []


class _Events:
    def __init__(self, source: Source) -> None:
        self.main = self.current = Transcript(source)
        self.run = self.main.run
        self.call_ids: dict[str, str] = {}
        """The id of the call that each action event made."""
        self.acp_calls: dict[str | None, Call] = {}
        self.totals = (0, 0, 0)
        self.usage: Usage | None = None

    def read(self, rows: Iterable[Row], error: str = "") -> Run:
        for index, row in enumerate(rows):
            event = as_object(row.value)
            message = self._v1(event) if "kind" in event else self._v0(event)
            if message is None:
                kind = first(event, "kind", "action", "observation", "type")
                self.main.skip_row({"type": kind}, _BOOKKEEPING)
                continue
            message.index = index
            if event.get("observation") == "delegate":
                self.current = self.main
            step = self.current.take(message, row, event.get("timestamp"))
            if event.get("action") == "delegate":
                self.current = self.main.branch(as_word(dig(event, "args", "agent")) or "sub-agent", step)
        if error:
            self.main.fail(error, "error")
        return self.main.finish()

    def _v0(self, event: Object) -> Message | None:
        action, args, extras = (
            as_word(event.get("action")),
            as_object(event.get("args")),
            as_object(event.get("extras")),
        )
        if extras.get("agent_state") in _FAILED_STATES:
            self.main.fail(as_word(extras.get("reason")) or extras["agent_state"], f"event {event.get('id')}")
        if event.get("observation") == "recall":
            knowledge = [as_word(item.get("content")) for item in objects(extras.get("microagent_knowledge"))]
            for text in (
                extras.get("repo_instructions"),
                extras.get("conversation_instructions"),
                *knowledge,
            ):
                self.main.instruct(as_word(text))
        if (action or as_word(event.get("observation")) or "null") in _BOOKKEEPING.split():
            return None
        if not action:
            return self._v0_result(event, extras)
        if action == "system":
            self.run.tools = parse_tools(args.get("tools"))
            return Message("system", as_text(args.get("content")))
        speaker = Message("user" if event.get("source") == "user" else "agent")
        if action == "message":
            speaker.text = as_text(first(args, "content") or event.get("message"))
            return speaker
        metadata = as_object(event.get("tool_call_metadata"))
        response = as_object(metadata.get("model_response"))
        speaker.calls = [self._v0_call(event, args, metadata, response)]
        speaker.thought, speaker.text = as_word(args.get("thought")), as_word(args.get("final_thought"))
        speaker.reply, speaker.model = as_word(response.get("id")), as_word(response.get("model"))
        speaker.usage = parse_usage(response.get("usage"))
        return speaker

    def _v0_call(self, event: Object, args: Object, metadata: Object, response: Object) -> Call:
        """The call as the model made it, or else as the runtime recorded it."""
        made = [
            raw
            for choice in objects(response.get("choices"))
            for raw in objects(dig(choice, "message", "tool_calls"))
        ]
        raw = next((raw for raw in made if raw.get("id") == metadata.get("tool_call_id")), None)
        given = {
            key: value for key, value in args.items() if key != "thought" and value not in (None, "", False)
        }
        call = parse_call(
            raw or {"name": metadata.get("function_name") or event["action"], "arguments": given}
        )
        call.id = self.call_ids[as_text(event.get("id"))] = call.id or as_text(event.get("id"))
        return call

    def _v0_result(self, event: Object, extras: Object) -> Message:
        text = as_text(first(event, "content", "message"))
        failed = event["observation"] in ("error", "user_rejected") or extras.get("error") is True
        if failed and event.get("cause") is None:
            return Message("environment", error=text)
        call_id = self.call_ids.get(as_text(event.get("cause")))
        return Message("tool", results=[Result(text, call_id, error=failed or _exit_failed(extras))])

    def _v1(self, event: Object) -> Message | None:
        kind, call_id = event["kind"], as_text(event.get("tool_call_id")) or None
        if kind == "SystemPromptEvent":
            tools = [{"name": tool.get("title"), **tool} for tool in objects(event.get("tools"))]
            self.run.tools = parse_tools(tools)
            return Message(
                "system",
                joined(*(content_text(event.get(key)) for key in ("system_prompt", "dynamic_context"))),
            )
        self.main.instruct(content_text(event.get("extended_content") or None))
        if kind == "ACPToolCallEvent":
            return self._acp_call(event, call_id)
        if kind == "Condensation" and event.get("summary"):
            return Message("environment", as_text(event["summary"]), compaction=True)
        if kind == "MessageEvent":
            said = as_object(event.get("llm_message"))
            message = Message(
                "agent" if said.get("role") == "assistant" else "user", content_text(said.get("content"))
            )
            message.role = "environment" if event.get("source") == "environment" else message.role
            message.thought, message.usage = as_word(said.get("reasoning_content")), self._take_usage()
            return message
        if kind == "ActionEvent":
            return self._v1_action(event, call_id)
        if kind in ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation"):
            seen = as_object(event.get("observation"))
            text = content_text(first(seen, "content", "output") or first(event, "error", "rejection_reason"))
            failed = kind != "ObservationEvent" or seen.get("is_error") is True or _exit_failed(seen)
            return Message("tool", results=[Result(text, call_id, as_word(event.get("tool_name")), failed)])
        if kind == "ConversationErrorEvent":
            return Message("environment", error=as_text(first(event, "detail", "code")))
        if event.get("key") == "stats":
            self._note_totals(as_object(dig(event, "value", "usage_to_metrics")))
        elif event.get("key") == "execution_status" and event.get("value") in _FAILED_STATES:
            self.main.fail(event["value"], f"event {event.get('id')}")
        return None

    def _v1_action(self, event: Object, call_id: str | None) -> Message:
        recorded = {"name": event.get("tool_name"), "arguments": event.get("action")}
        call = parse_call(event.get("tool_call") or recorded)
        call.id = call_id or call.id
        said, reasoning = content_text(event.get("thought") or None), as_word(event.get("reasoning_content"))
        thought = said if reasoning.strip() in said else joined(reasoning, said)
        message = Message("agent", calls=[call], reply=as_word(event.get("llm_response_id")))
        message.text, message.thought = (thought, "") if thought.startswith("<think>") else ("", thought)
        message.usage = self._take_usage()
        return message

    def _acp_call(self, event: Object, call_id: str | None) -> Message:
        """A call of an agent behind ACP is written again as it goes on, with whatever is known by then."""
        is_new = call_id not in self.acp_calls
        call = self.acp_calls.setdefault(
            call_id, Call(name=as_text(first(event, "tool_kind", "title")), id=call_id)
        )
        call.arguments = (
            as_text(event.get("raw_input") or None) or call.arguments or as_word(event.get("title"))
        )
        if event.get("status") not in ("pending", "in_progress"):
            blocks = [block.get("content", block) for block in objects(event.get("content"))]
            call.result = content_text(event.get("raw_output") or blocks or None)
            call.error = event.get("is_error") is True or event.get("status") == "failed"
        return Message("agent", calls=[call]) if is_new else Message("tool")

    def _note_totals(self, metrics: Object) -> None:
        """V1 logs running totals just before each reply, so the reply's share is the rise."""
        main = as_object(first(metrics, "agent", "default"))
        used = as_object(main.get("accumulated_token_usage"))
        prompt, completion, cached = (
            as_count(used.get(key)) or 0
            for key in ("prompt_tokens", "completion_tokens", "cache_read_tokens")
        )
        if prompt > self.totals[0]:
            self.usage = Usage(
                prompt=prompt - self.totals[0],
                completion=max(0, completion - self.totals[1]),
                cached=max(0, cached - self.totals[2]),
            )
            self.totals = (prompt, completion, cached)
        self.run.model = self.run.model or as_word(main.get("model_name")) or None

    def _take_usage(self) -> Usage | None:
        usage, self.usage = self.usage, None
        return usage


def _exit_failed(fields: Object) -> bool | None:
    """None without an exit code. -1 means that the command is still running."""
    code = as_count(fields.get("exit_code", dig(fields, "metadata", "exit_code")))
    return None if code is None else code != 0
