"""The one check that every quote passes, whoever proposed it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from trajdebug.analysis.quotes import Quote, field_text
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.records import Trigger
from trajdebug.ingest import Run


def locate(run: Run, quote: Quote | None) -> Quote | None:
    """The quote with its field and offset filled in, or None if its step does not hold those words."""
    if quote is None or not quote.text.strip() or not 0 <= quote.step <= len(run.steps):
        return None
    named = field_text(run, quote.step, quote.field)
    if quote.start >= 0 and named.startswith(quote.text, quote.start):
        return quote
    for name, text in chain([(quote.field, named)], run.fields(quote.step)):
        if (start := text.find(quote.text)) >= 0:
            return Quote(step=quote.step, text=quote.text, field=name, start=start)
    return None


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
