"""The one check that every quote passes, whoever proposed it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.records import Trigger
from trajdebug.ingest import Run

_CALL_FIELD = re.compile(r"calls\.(0|[1-9][0-9]{0,8})\.(name|arguments|result)")


def locate(run: Run, quote: Quote | None) -> Quote | None:
    """The quote with its field and offset filled in, or None if its step does not hold those words."""
    if quote is None or not quote.text.strip() or not 0 <= quote.step <= len(run.steps):
        return None
    named = _named_field(run, quote)
    if quote.start >= 0 and named.startswith(quote.text, quote.start):
        return quote
    for name, text in chain([(quote.field, named)], run.fields(quote.step)):
        if (start := text.find(quote.text)) >= 0:
            return Quote(step=quote.step, text=quote.text, field=name, start=start)
    return None


def _named_field(run: Run, quote: Quote) -> str:
    """A call's field is reached by its index, since a step may hold thousands of calls."""
    if quote.step and (named := _CALL_FIELD.fullmatch(quote.field)):
        calls, index = run.step(quote.step).calls, int(named[1])
        return (getattr(calls[index], named[2]) or "") if index < len(calls) else ""
    return next((text for name, text in run.fields(quote.step) if name == quote.field), "")


def check_trigger(run: Run, trigger: Trigger) -> Trigger | None:
    """The trigger with both quotes located, or None if either is not in the log."""
    commitment, reference = locate(run, trigger.commitment), locate(run, trigger.reference)
    if commitment is None or reference is None or not 1 <= trigger.step <= len(run.steps):
        return None
    if commitment is trigger.commitment and reference is trigger.reference:
        return trigger
    return trigger.model_copy(update={"commitment": commitment, "reference": reference})


def admit(run: Run, findings: Iterable[Finding]) -> tuple[list[Finding], int]:
    """Return the findings whose quotes are in the log, and how many were dropped."""
    admitted, dropped = [], 0
    for finding in findings:
        if trigger := check_trigger(run, finding.trigger):
            resolution, mark = locate(run, finding.resolution), locate(run, finding.mark)
            admitted.append(replace(finding, trigger=trigger, resolution=resolution, mark=mark))
        else:
            dropped += 1
    return admitted, dropped
