"""LangSmith runs: exports with a row a run, nested ``child_runs``, and the SDK's post and patch rows."""

from collections.abc import Iterable, Iterator

from ..chat import parse_usage
from ..files.source import Source
from ..grouping import grouped, known_rows
from ..outcomes import outcome_of
from ..records import Run
from ..traces import Kind, Span, read_trace
from ..values import Object, Row, as_object, as_text, as_time, as_word, dig

_KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool", "retriever": "tool"}


def is_row(value: Object) -> bool:
    return "id" in value and ("dotted_order" in value or ("run_type" in value and "inputs" in value))


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    flat = (run for row in known_rows(rows, is_row, source) for run in _flattened(row))
    for trace in grouped(flat, lambda row: as_text(row.value.get("trace_id")), source):
        runs: dict[str, Row] = {}
        for row in trace:
            merged = runs.setdefault(as_text(row.value.get("id")), Row({}, row.place))
            merged.value.update({key: value for key, value in row.value.items() if value not in (None, {})})
        ordered = sorted(runs.values(), key=lambda row: as_word(row.value.get("dotted_order")))
        feedback = {
            name: dig(stats, "avg")
            for name, stats in as_object(ordered[0].value.get("feedback_stats")).items()
        }
        yield read_trace([_span(row) for row in ordered], source, Run(outcome=outcome_of(feedback)))


def _flattened(row: Row, parent: Object | None = None) -> Iterator[Row]:
    fields = {key: value for key, value in as_object(row.value).items() if key != "child_runs"}
    if parent:
        fields |= {"parent_run_id": parent.get("id"), "trace_id": parent.get("trace_id")}
    elif not fields.get("trace_id") and row.child("child_runs").value:
        fields["trace_id"] = fields.get("id")
    yield Row(fields, row.place)
    for child in row.child("child_runs").items():
        yield from _flattened(child, fields)


def _ordered_at(run: Object) -> str:
    """The time in ``dotted_order``, which is right even where ``start_time`` was patched later."""
    stamp = as_word(run.get("dotted_order")).rpartition(".")[2].partition("Z")[0]
    return f"{stamp[:15]}.{stamp[15:]}"


def _span(row: Row) -> Span:
    run, extra = row.value, as_object(row.value.get("extra"))
    return Span(
        id=as_text(run.get("id")),
        parent=as_text(run.get("parent_run_id")),
        kind=_KINDS.get(as_word(run.get("run_type")), "other"),
        name=as_word(run.get("name")),
        start=as_time(_ordered_at(run)) or as_time(run.get("start_time")),
        end=as_time(run.get("end_time")),
        input=run.get("inputs"),
        output=run.get("outputs"),
        error=as_text(run.get("error")),
        call_id=as_word(extra.get("tool_call_id")),
        tools=dig(extra, "invocation_params", "tools") or dig(run, "inputs", "tools"),
        model=as_word(dig(extra, "metadata", "ls_model_name")),
        usage=parse_usage(run) if run.get("prompt_tokens") else None,
        place=row.place,
        raw=run,
    )
