"""A line for each request and its response, as a proxy logs them. Each request repeats the one before."""

from collections.abc import Iterable, Iterator

from ..chat import parse_usage
from ..files.source import Source
from ..grouping import known_rows
from ..records import Run, Usage
from ..values import Json, Object, Row, as_list, dig
from . import chat


def is_row(value: Object) -> bool:
    return "response" in value and bool(_prompt(value)) and chat.is_document(value)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    last: Row | None = None
    usage: dict[int | None, Usage | None] = {}
    for row in known_rows(rows, lambda value: bool(_prompt(value)), source):
        prompt = _prompt(row.value)
        earlier = _prompt(last.value) if last else []
        if last and not (len(prompt) > len(earlier) + 1 and prompt[: len(earlier)] == earlier):
            yield from _read(last, usage, source)
            usage = {}
        last, usage[len(prompt)] = row, parse_usage(dig(row.value, "response", "usage"))
    if last:
        yield from _read(last, usage, source)


def _prompt(call: Object) -> list[Json]:
    return as_list(dig(call, "request", "messages") or dig(call, "request", "input"))


def _read(last: Row, usage: dict[int | None, Usage | None], source: Source) -> Iterator[Run]:
    """The last call holds the whole conversation. The earlier ones add only their token counts."""
    for run in chat.read_document(last, source):
        for step in run.steps:
            step.usage = step.usage or usage.get(step.message)
        run.format = "api-calls"
        yield run
