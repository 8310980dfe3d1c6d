"""Lets a run be read with plain spaces, and its quotes be given back as the log wrote them."""

import re
from typing import Any, TypeVar

from trajdebug.analysis.quotes import Quote, field_text
from trajdebug.ingest import Record, Run

R = TypeVar("R", bound=Record)

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f]")


def with_plain_spaces(run: Run) -> Run:
    """The run with a space for each no-break or typographic one. Every character keeps its offset."""
    texts = (text for number in range(len(run.steps) + 1) for _, text in run.fields(number))
    if not any(not text.isascii() and _ODD_SPACE.search(text) for text in texts):
        return run
    read = {"task": run.task, "instructions": run.instructions, "steps": run.steps}
    return run.model_copy(update={name: _plain(value) for name, value in read.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return _ODD_SPACE.sub(" ", value)
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Record):
        return value.model_copy(update={name: _plain(inner) for name, inner in value})
    return value


def requoted(record: R, run: Run) -> R:
    """Cut each quote of a record again from the run's own text, in place."""
    pending: list[Any] = [record]
    while pending:
        value = pending.pop()
        if isinstance(value, Quote):
            text = field_text(run, value.step, value.field)
            value.text = text[value.start : value.start + len(value.text)] or value.text
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, Record):
            pending += (inner for _, inner in value)
    return record
