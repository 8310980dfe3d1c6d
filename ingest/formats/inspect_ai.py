"""Inspect's logs, as ``.json`` or ``.eval``. Each sample and epoch is a run.

A sample's target goes only into the failure.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from ..chat import (
    Message,
    Result,
    Transcript,
    content_text,
    parse_message,
    parse_tools,
    parse_usage,
    read_messages,
)
from ..errors import LogError
from ..failures.kinds import combined, quoted, wrong_answer
from ..failures.reports import said_of
from ..files.archives import zip_members
from ..files.source import Source
from ..outcomes import verdict
from ..records import Failure, Run
from ..values import (
    Json,
    Object,
    Row,
    as_list,
    as_number,
    as_object,
    as_text,
    as_time,
    as_word,
    decoded,
    dig,
    first,
    joined,
    objects,
)

_ATTACHMENT = "attachment://"


def is_document(value: Object) -> bool:
    return ("eval" in value and "plan" in value) or value.keys() >= {"epoch", "target", "messages"}


def read_document(document: Row, source: Source) -> Iterator[Run]:
    samples = document.child("samples").items() if "eval" in document.value else [document]
    if not samples:
        raise source.error("this Inspect log holds no samples; run the evaluation without --no-log-samples")
    scaled = _scaled([sample.value for sample in samples])
    for sample in samples:
        yield _Sample(sample, source).read(as_word(dig(document.value, "eval", "model")), scaled)


def read_binary(source: Source) -> Iterator[Run | LogError]:
    summaries = dict(zip_members(source.log, source.limits, "summaries.json"))
    scaled = _scaled(decoded(summaries.get("summaries.json", b"").decode(errors="replace")))
    for name, data in zip_members(source.log, source.limits, "samples/"):
        if not name.endswith(".json"):
            continue
        try:
            sample = json.loads(data)
        except ValueError as error:
            yield source.error(f"invalid JSON ({error})", name)
            continue
        source.limits.check_depth(sample)
        yield _Sample(Row(sample, f"{name}:"), source).read("", scaled)


class _Sample:
    def __init__(self, row: Row, source: Source) -> None:
        fields = as_object(row.value)
        self.attachments = as_object(fields.get("attachments"))
        self.row, self.fields = row, fields
        self.transcript = Transcript(source)
        # A model that grades the sample is shown the target, so nothing from the scorers on is read.
        events = takewhile(
            lambda event: event.get("type") not in ("scorer", "scorers"), objects(fields.get("events"))
        )
        self.events = list(events)
        self.replies = {_reply_id(event): event for event in self.events if event.get("event") == "model"}
        self.inside = _events_by_call(self.events)
        self.in_messages = {as_text(raw.get("id")) for raw in objects(fields.get("messages"))} - {""}

    def read(self, model: str, scaled: set[str]) -> Run:
        run = self.transcript.run
        run.task_id = as_text(self.fields.get("id")) or None
        run.model = as_word(dig(self.fields, "output", "model")) or model or None
        calls = [event for event in self.events if event.get("event") == "model"]
        run.tools = parse_tools(
            self._resolved(next((event["tools"] for event in calls if event.get("tools")), None))
        )
        self._add_messages()
        run.task = run.task or as_word(self._resolved(self.fields.get("input")))
        if not run.steps:  # a sample that crashed may not have saved its messages
            self._add_events(self.inside[""], self.transcript)
        elif failures := sum(bool(event.get("error")) for event in calls):
            run.warnings.append(f"model calls that failed and are not shown as steps: {failures}")
        if error := dig(self.fields, "error", "message"):
            self.transcript.fail(as_text(error), self.row.child("error").place)
        elif limit := as_object(self.fields.get("limit")):
            run.warnings.append(
                f"the sample was stopped by its {limit.get('type')} limit of {limit.get('limit')}"
            )
        self._score(run, scaled)
        return self.transcript.finish()

    def _score(self, run: Run, scaled: set[str]) -> None:
        """C or 1 passes; I, N, P or less than 1 fails. One failed score fails the sample."""
        scores = dict(_scores(self.fields))
        known = {name: value for name, value in scores.items() if name not in scaled or value == 0}
        if unknown := sorted(scores.keys() - known.keys()):
            run.warnings.append(
                f"no outcome was taken from scores on a scale of their own: {', '.join(unknown)}"
            )
        # Ids are made from the outcome as 0.1.0 read it: by single scores, of which 1 or more passed.
        single = {name: scores[name] for name in as_object(self.fields.get("scores")) if name in scores}
        seed = verdict({name: min(as_number(value) or 0, 1) or value for name, value in single.items()})
        seed, outcome = (run.outcome if found == "unknown" else found for found in (seed, verdict(known)))
        run.outcome, run.id_seed = outcome, "" if seed == outcome else seed
        if outcome != "passed":
            run.failure = self._failure(scored=verdict(known) == "failed")

    def _failure(self, *, scored: bool) -> Failure | None:
        source, target = self.transcript.source.file_name, self.fields.get("target")
        targets = [text for text in map(as_text, as_list(target) or [target]) if text.strip()]
        reasons = (
            as_word(dig(score, "explanation")) for score in as_object(self.fields.get("scores")).values()
        )
        failure = None
        if scored and targets:  # any one of several targets would have done
            failure = wrong_answer(targets[:1], source)
        elif scored and (reason := joined(*reasons)):
            failure = said_of(reason, source)
        if limit := as_object(self.fields.get("limit")):
            summary = f"The run was stopped by its {limit.get('type')} limit of {limit.get('limit')}."
            return combined(quoted("timeout", summary, as_text(limit), source), failure)
        return failure

    def _add_messages(self) -> None:
        # Early logs give messages no ids, so their replies are found by position.
        model_events = (event for event in self.inside[""] if event.get("output") and not event.get("error"))
        rows = [Row(self._resolved(row.value), row.place) for row in self.row.child("messages").items()]
        for message in read_messages(rows, self.transcript):
            raw = message.rows[0]
            if message.role == "agent" and raw.get("source") != "input":
                event = self.replies.get(as_text(raw["id"]), {}) if raw.get("id") else next(model_events, {})
                _add_details(message, event)
            self._add(message, self.transcript)

    def _add(self, message: Message, transcript: Transcript) -> None:
        """Add a message, and then the steps of any agent that ran inside its calls."""
        step = transcript.add(message)
        for call in message.calls:
            if call.id and (events := self.inside.pop(call.id, None)):
                self._add_events(events, transcript.branch(call.name, step))

    def _add_events(self, events: list[Object], transcript: Transcript) -> None:
        for event in events:
            if event.get("event") == "model" and _reply_id(event) not in self.in_messages:
                message = parse_message(self._resolved(event.get("output"))) or Message("agent")
                message.error, message.place = as_text(event.get("error")), self.row.child("events").place
                message.rows = [event]
                _add_details(message, event)
                self._add(message, transcript)
            elif event.get("event") == "tool" and transcript.last:
                error = dig(event, "error", "message")
                text = content_text(self._resolved(error or event.get("result")))
                result = Result(text, as_text(event.get("id")), error=bool(error) or None)
                transcript.add(Message("tool", results=[result], rows=[event]))

    def _resolved(self, value: Json) -> Json:
        if not self.attachments:
            return value
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return self.attachments.get(value.removeprefix(_ATTACHMENT), value)
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        return (
            {key: self._resolved(item) for key, item in value.items()} if isinstance(value, dict) else value
        )


def _events_by_call(events: list[Object]) -> defaultdict[str, list[Object]]:
    """Model and tool events under the id of the call they ran inside; "" for the top level."""
    call_of_span: dict[str, str] = {}
    unclaimed: list[str] = []
    found: defaultdict[str, list[Object]] = defaultdict(list)
    for event in events:
        kind, own_id = event.get("event"), as_text(event.get("id"))
        outer = call_of_span.get(as_word(first(event, "parent_id", "span_id")), "")
        if kind == "span_begin":
            call_of_span[own_id] = outer
            unclaimed += [own_id] if event.get("type") == "tool" else []
        elif kind in ("model", "tool"):
            found[outer].append(event)
        if kind == "tool":
            # A tool's event comes right after the opening of its span. Early logs nest the events instead.
            if unclaimed:
                call_of_span[unclaimed.pop()] = own_id
            found[own_id] += objects(event.get("events"))
    return found


def _reply_id(event: Object) -> str:
    choices = objects(dig(event, "output", "choices"))
    return as_text(dig(choices[0], "message", "id")) if choices else ""


def _add_details(message: Message, event: Object) -> None:
    message.usage, message.time = parse_usage(dig(event, "output", "usage")), as_time(event.get("timestamp"))


def _scores(sample: Object) -> Iterator[tuple[str, Json]]:
    """Each scorer's value, or each of its named values. "No answer" and "partial" count as incorrect."""
    for scorer, score in as_object(sample.get("scores")).items():
        value = as_object(score).get("value")
        named = {f"{scorer}.{key}": part for key, part in value.items()} if isinstance(value, dict) else None
        for name, part in (named or {scorer: value}).items():
            yield name, "I" if part in ("N", "P") else part


def _scaled(samples: Json) -> set[str]:
    """The scores that go above 1 in some sample, so that 1 is not their full mark."""
    return {
        name for sample in objects(samples) for name, value in _scores(sample) if (as_number(value) or 0) > 1
    }
