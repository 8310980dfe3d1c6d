"""OpenTelemetry: OTLP JSON, Tempo, Jaeger and flat lists of spans."""

from collections.abc import Iterable, Iterator

from ...files.source import Source
from ...grouping import grouped, known_rows
from ...records import Run
from ...traces import Span, read_trace
from ...values import Object, Row, as_object, as_text, as_word, dig, first, objects
from .attributes import attributes_of
from .conventions import read_span
from .log_records import Event, events_of, is_log_record

_BATCHES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_NESTING = (
    *_BATCHES,
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "child_spans",
    "scopeLogs",
    "scope_logs",
    "logRecords",
    "log_records",
)
_SPAN_IDS = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_IDS = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID")


def is_row(value: Object) -> bool:
    """A batch is a row and not a document, since one trace can be spread over several."""
    return (
        _is_span(value)
        or is_log_record(value)
        or any(next(_spans_in(Row({key: value.get(key)})), None) for key in _BATCHES)
    )


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    found = (span for row in known_rows(rows, is_row, source) for span in _spans_in(row))
    other = read = 0
    for trace in grouped(found, lambda row: _id(row.value, _TRACE_IDS), source):
        spans = _read_spans(trace)
        if any(span.kind != "other" for span in spans):
            read += 1
            yield read_trace(spans, source)
        else:
            other += 1
    if not read:
        raise source.error("no span is a model or tool call in the GenAI or OpenInference conventions")
    if other:
        source.warnings.append(f"skipped traces with no model or tool call: {other}")


def _read_spans(rows: list[Row]) -> list[Span]:
    """Log records join their span. Where that is not in the file, the first of them stands in for it."""
    spans = [row for row in rows if _is_span(row.value)]
    known = {_id(row.value, _SPAN_IDS) for row in spans}
    logged: dict[str, list[Event]] = {}
    named = [(_id(row.value, _SPAN_IDS), row) for row in spans]
    replies = 0
    for row in rows:
        if not _is_span(row.value) and (events := events_of(row.value)):
            name = _id(row.value, _SPAN_IDS) or f"reply {replies}"
            if name not in known and name not in logged:
                named.append((name, row))
            logged.setdefault(name, []).extend(events)
            replies += events[-1][0] == "gen_ai.choice"
    return [
        read_span(row, attributes_of(row.value), name, _parent(row.value), logged.get(name, []))
        for name, row in named
    ]


def _is_span(value: Object) -> bool:
    named = not value.keys().isdisjoint(("name", "operationName", "span_name"))
    timed = any(key.lower().startswith(("start", "timestamp")) for key in value)
    is_zipkin = "traceId" in value and "tags" in value and "id" in value
    return (
        named and timed and (is_zipkin or bool(first(value, *_SPAN_IDS) or dig(value, "context", "span_id")))
    )


def _spans_in(row: Row) -> Iterator[Row]:
    fields = as_object(row.value)
    if _is_span(fields) or is_log_record(fields):
        yield row
    for key in _NESTING:
        for child in row.child(key).items() if key in fields else []:
            yield from _spans_in(child)


def _id(span: Object, keys: tuple[str, ...]) -> str:
    own = span.get("id") if keys is _SPAN_IDS else None
    return as_text(first(span, *keys) or first(as_object(span.get("context")), *keys) or own)


def _parent(span: Object) -> str:
    references = [
        item for item in objects(span.get("references")) if as_word(item.get("refType")) == "CHILD_OF"
    ]
    holder = references[0] if references else as_object(span.get("parent"))
    return as_text(first(span, *_PARENT_IDS) or first(holder, *_SPAN_IDS))
