"""Langfuse: a trace with its observations, from the download button or the API, or observations alone."""

from collections.abc import Iterable, Iterator

from ..chat import parse_usage
from ..files.source import Source
from ..grouping import grouped, known_rows
from ..outcomes import outcome_of
from ..records import Run, Usage
from ..traces import Kind, Span, input_messages, read_trace, task_of, tool_result
from ..values import (
    Json,
    Object,
    Row,
    as_count,
    as_object,
    as_text,
    as_time,
    as_word,
    decoded,
    dig,
    first,
    objects,
)

_KINDS: dict[str, Kind] = {"GENERATION": "model", "TOOL": "tool", "RETRIEVER": "tool", "AGENT": "agent"}
_OBSERVATION_TYPES = (*_KINDS, "SPAN", "EVENT", "CHAIN", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_NO_CONTENT = (
    "no observation in this Langfuse download has its input or output, so what the agent said and did is "
    "missing; fetch the trace with GET /api/public/traces/{id}, and check that the SDK records both"
)


def is_row(value: Object) -> bool:
    return value.get("type") in _OBSERVATION_TYPES and ("startTime" in value or "start_time" in value)


def is_document(value: Object) -> bool:
    return any(map(is_row, objects(value.get("observations"))[:3]))


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    rows = known_rows(rows, is_row, source)
    for trace in grouped(
        rows, lambda row: as_text(first(as_object(row.value), "traceId", "trace_id")), source
    ):
        yield _read(trace, source, Run())


def read_document(document: Row, source: Source) -> Iterator[Run]:
    trace = as_object(document.value.get("trace")) or document.value
    scores = {as_word(score.get("name")): score.get("value") for score in objects(trace.get("scores"))}
    run = Run(task=task_of(trace.get("input")), outcome=outcome_of(scores))
    yield _read(document.child("observations").items(), source, run)


def _read(rows: list[Row], source: Source, run: Run) -> Run:
    spans = _spans(rows)
    if not any(span.input or span.output for span in spans):
        run.warnings.append(_NO_CONTENT)
    return read_trace(spans, source, run)


def _spans(rows: list[Row]) -> list[Span]:
    spans = [_span(Row(as_object(row.value), row.place)) for row in rows]
    declared = {as_word(dig(tool, "function", "name")) for span in spans for tool in objects(span.tools)} - {
        ""
    }
    for span in spans:
        # Older traces type a tool's run as SPAN.
        if span.raw.get("type") == "SPAN" and (span.name in declared or tool_result(span.output).id):
            span.kind = "tool"
    return spans


def _span(row: Row) -> Span:
    raw = row.value
    attributes = as_object(dig(decoded(raw.get("metadata")), "attributes"))
    span = Span(
        id=as_text(raw.get("id")),
        parent=as_text(first(raw, "parentObservationId", "parent_observation_id")),
        kind=_KINDS.get(as_word(raw.get("type")), "other"),
        name=as_word(
            first(attributes, "gen_ai.tool.name", "gen_ai.agent.name") or raw.get("name")
        ).removeprefix("execute_tool "),
        start=as_time(first(raw, "startTime", "start_time")),
        end=as_time(first(raw, "endTime", "end_time")),
        input=raw.get("input"),
        output=raw.get("output"),
        call_id=as_word(attributes.get("gen_ai.tool.call.id")),
        model=as_word(raw.get("model")),
        usage=_usage(as_object(raw.get("usageDetails") or raw.get("usage_details") or raw.get("usage"))),
        place=row.place,
        raw=raw,
    )
    if raw.get("level") == "ERROR":
        span.error = as_text(first(raw, "statusMessage", "status_message")) or "ERROR"
    if span.kind == "model":
        request = {**as_object(decoded(span.output)), **as_object(decoded(span.input))}
        messages = input_messages(span.input)
        span.input = [message for message in messages if not _definition(message)]
        span.tools = [tool for tool in map(_definition, messages) if tool]
        span.tools = span.tools or request.get("tools") or dig(request, "config", "tools")
        span.tools = span.tools or decoded(attributes.get("gen_ai.tool.definitions"))
        span.instructions = as_word(request.get("instructions"))
    return span


def _usage(details: Object) -> Usage | None:
    """Cached and reasoning tokens have counts of their own, which the total shows to be apart or included."""
    counts = {key: as_count(value) or 0 for key, value in details.items() if "cost" not in key.lower()}
    if "input" not in counts and "output" not in counts:
        return parse_usage(details)
    prompt, completion = counts.get("input", 0), counts.get("output", 0)
    if counts.get("total") != prompt + completion or "cache_read_input_tokens" in counts:
        prompt = sum(count for key, count in counts.items() if "input" in key or "cache" in key)
        completion = sum(count for key, count in counts.items() if "output" in key or "reasoning" in key)
    cached = [count for key, count in counts.items() if "cached" in key or "cache_read" in key]
    return Usage(prompt=prompt, completion=completion, cached=max(cached, default=None))


def _definition(message: Json) -> Json:
    """The LangChain handler appends each tool's definition to the prompt as a message."""
    content = dig(message, "content")
    return content if dig(message, "role") == "tool" and dig(content, "type") == "function" else None
