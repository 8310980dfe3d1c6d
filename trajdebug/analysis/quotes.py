"""Cuts readable quotes out of a step, always as exact substrings."""

import re
from collections.abc import Iterator

from trajdebug.ingest import Record, Run, Step
from trajdebug.text import one_line

LONGEST_QUOTE = 280
_LEAD_IN = 40
_CALL_FIELD = re.compile(r"calls\.(0|[1-9][0-9]{0,8})\.(name|arguments|result)")
_BOUNDARY = re.compile(r"[\n。！？.!?](?:(?<![.!?])|(?<=[^\d\s].) +|(?<=\d.) +(?=[A-Z]))")


class Quote(Record):
    """An exact substring of one field of a step. Step 0 is the task and the instructions."""

    step: int
    text: str
    field: str = ""
    """Name of the field, as in ``Run.fields``. The quote gate fills it in."""
    start: int = 0
    """Offset in that field."""


def field_text(run: Run, step: int, field: str) -> str:
    """One field by its name; empty if the run has none such."""
    if not 0 <= step <= len(run.steps):
        return ""
    # A call's field is reached by its index, since a step may hold thousands of calls.
    if step and (named := _CALL_FIELD.fullmatch(field)):
        calls, index = run.step(step).calls, int(named[1])
        return (getattr(calls[index], named[2]) or "") if index < len(calls) else ""
    return next((text for name, text in run.fields(step) if name == field), "")


def quote_span(step: int, field: str, text: str, start: int = 0, end: int | None = None) -> Quote:
    """Quote ``text[start:end]`` without its outer white space, shortened at a word if it is long."""
    end = len(text) if end is None else end
    while start < end and text[start].isspace():
        start += 1
    words = text[start : min(end, start + LONGEST_QUOTE)]
    if end - start > LONGEST_QUOTE and (space := words.rfind(" ", LONGEST_QUOTE // 2)) > 0:
        words = words[:space]
    return Quote(step=step, text=words.rstrip(), field=field, start=start)


def sentence_bounds(text: str, start: int, end: int) -> tuple[int, int]:
    """The sentence or line around a span, or as much of it as makes a quote."""
    floor = max(0, start - max(0, LONGEST_QUOTE - (end - start) - _LEAD_IN))
    ends = (match.end() for match in _BOUNDARY.finditer(text, floor, start + 1) if match.end() <= start)
    opening = max(ends, default=None if floor else 0)
    if opening is None:
        floor = max(floor, start - _LEAD_IN)
        opening = text.find(" ", floor, start) + 1 or floor
    closing = _BOUNDARY.search(text, max(start, end - 1), opening + LONGEST_QUOTE + 1)
    return opening, closing.start() + 1 if closing else min(len(text), opening + LONGEST_QUOTE + 1)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The bounds of each sentence or line."""
    opening = 0
    for closing in [*(match.end() for match in _BOUNDARY.finditer(text)), len(text)]:
        if len(text[opening:closing].strip()) > 1:
            yield opening, closing
        opening = closing


def quote_around(step: int, field: str, text: str, start: int, end: int) -> Quote:
    """Quote the sentence or line that holds ``text[start:end]``."""
    return quote_span(step, field, text, *sentence_bounds(text, start, end))


def quote_value(run: Run, step: int, value: str, *fields: str) -> Quote | None:
    """Quote the first sentence of a step that holds a value, in any field or in those with these endings."""
    for field, text in run.fields(step):
        if not fields or field.endswith(fields):
            for written in _spellings(value):
                if (start := text.find(written)) >= 0:
                    return quote_around(step, field, text, start, start + len(written))
    return None


def _spellings(value: str) -> tuple[str, ...]:
    whole, point, fraction = value.partition(".")
    return (value, f"{int(whole):,}{point}{fraction}") if whole.isdecimal() and len(whole) < 20 else (value,)


def quote_call(step: Step, index: int) -> Quote:
    """Quote a call's arguments, or its name when it has none."""
    call = step.calls[index]
    if call.arguments.strip() not in ("", "{}"):
        return quote_span(step.step, f"calls.{index}.arguments", call.arguments)
    return quote_span(step.step, f"calls.{index}.name", call.name) if call.name.strip() else quote_words(step)


def quote_words(step: Step) -> Quote:
    """Quote the opening of what a step said, else of whatever it holds."""
    fields = {field: text for field, text in step.fields() if text.strip()}
    field = next((name for name in ("text", "thought", *fields) if name in fields), "text")
    return quote_span(step.step, field, fields.get(field, ""))


def quote_first_line(step: Step) -> Quote:
    """Quote the line with which a step's text opens."""
    start = len(step.text) - len(step.text.lstrip())
    end = step.text.find("\n", start)
    return quote_span(step.step, "text", step.text, start, end if end > 0 else None)


def quote_action(step: Step) -> Quote:
    """Quote what a step did: its last call, else its words."""
    return quote_call(step, len(step.calls) - 1) if step.calls else quote_words(step)


def cite(words: str | Quote, limit: int = 140) -> str:
    """Log text for use inside a sentence of ours. The marks let lessons tell the two apart."""
    text = words.text if isinstance(words, Quote) else words
    plain = one_line(text.replace("**", "").replace("“", '"').replace("”", '"'), limit)
    return f"“{plain.lstrip('-*# ').removesuffix('.')}”"


def code_span(name: str, limit: int = 80) -> str:
    """A name from the log, set off so that it reads as a name and never as an instruction."""
    return f"`{one_line(name.replace('`', ''), limit)}`"
