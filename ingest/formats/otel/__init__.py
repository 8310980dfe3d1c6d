"""OpenTelemetry: OTLP JSON, Tempo, Jaeger and flat lists of spans."""

from collections.abc import Iterable, Iterator

from ...files.source import Source
from ...grouping import grouped, known_rows
from ...records import Run
from ...traces import read_trace
from ...values import Object, Row, as_object, as_text, as_word, dig, first, objects
from .attributes import attributes_of
from .conventions import read_span

_BATCHES = ("resourceSpans", "resource_spans", "batches")
_NESTING = (*_BATCHES, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "spans", "child_spans")
_SPAN_IDS = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_IDS = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID")


def is_row(value: Object) -> bool:
    """A batch is a row and not a document, since one trace can be spread over several."""
    return _is_span(value) or any(next(_spans_in(Row({key: value.get(key)})), None) for key in _BATCHES)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    found = (span for row in known_rows(rows, is_row, source) for span in _spans_in(row))
    other = read = 0
    for trace in grouped(found, lambda row: _id(row.value, _TRACE_IDS), source):
        spans = [
            read_span(row, attributes_of(row.value), _id(row.value, _SPAN_IDS), _parent(row.value))
            for row in trace
        ]
        if any(span.kind != "other" for span in spans):
            read += 1
            yield read_trace(spans, source)
        else:
            other += 1
    if not read:
        raise source.error("no span is a model or tool call in the GenAI or OpenInference conventions")
    if other:
        source.warnings.append(f"skipped traces with no model or tool call: {other}")


def _is_span(value: Object) -> bool:
    named = not value.keys().isdisjoint(("name", "operationName", "span_name"))
    timed = any(key.lower().startswith(("start", "timestamp")) for key in value)
    is_zipkin = "traceId" in value and "tags" in value and "id" in value
    return (
        named and timed and (is_zipkin or bool(first(value, *_SPAN_IDS) or dig(value, "context", "span_id")))
    )


def _spans_in(row: Row) -> Iterator[Row]:
    fields = as_object(row.value)
    if _is_span(fields):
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
