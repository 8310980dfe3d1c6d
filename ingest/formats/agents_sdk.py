"""The OpenAI Agents SDK's own traces, as ``span.export()`` gives them. Its item lists are read as chat."""

from collections.abc import Iterable, Iterator

from ..chat import parse_usage
from ..files.source import Source
from ..grouping import grouped, known_rows
from ..records import Run
from ..traces import Kind, Span, read_trace
from ..values import Object, Row, as_text, as_time, as_word, dig, joined

_KINDS: dict[str, Kind] = {"generation": "model", "response": "model", "function": "tool", "agent": "agent"}


def is_row(value: Object) -> bool:
    return isinstance(value.get("span_data"), dict)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    spans = known_rows((row for row in rows if dig(row.value, "object") != "trace"), is_row, source)
    for trace in grouped(spans, lambda row: as_text(row.value.get("trace_id")), source):
        yield read_trace([_span(row) for row in trace], source)


def _span(row: Row) -> Span:
    raw, data = row.value, row.value["span_data"]
    return Span(
        id=as_text(raw.get("id")),
        parent=as_text(raw.get("parent_id")),
        kind=_KINDS.get(as_word(data.get("type")), "other"),
        name=as_word(data.get("name")),
        start=as_time(raw.get("started_at")),
        end=as_time(raw.get("ended_at")),
        input=data.get("input"),
        output=data.get("output", data.get("response")),
        error=joined(as_word(dig(raw, "error", "message")), as_word(dig(raw, "error", "data", "error"))),
        model=as_word(data.get("model")),
        usage=parse_usage(data.get("usage")),
        place=row.place,
        raw=raw,
    )
