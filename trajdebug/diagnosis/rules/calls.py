"""Calls that failed, through the agent's fault or the environment's."""

import re
from collections.abc import Iterator
from itertools import pairwise

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.quoting import cite, quote_action, quote_around, quote_span, quote_words
from trajdebug.diagnosis.reading.attempts import Attempt, attempts
from trajdebug.diagnosis.reading.cues import Cue, lowered
from trajdebug.diagnosis.reading.ending import last_words
from trajdebug.diagnosis.reading.failures import Failure, failures
from trajdebug.diagnosis.reading.voices import reports
from trajdebug.diagnosis.records import Quote

_FORMAT_COMPLAINT = re.compile(
    r"(?i)invalid format|format error|could not parse|(?:provide|include|contain|expected) exactly one"
    r"|no (?:tool call|action) (?:was )?found|格式错误"
)
_BLOCKED_PAGE = Cue(
    r"access (?:to this page )?(?:has been |is )?denied",
    r"verif(?:y|ying) (?:that )?you are (?:a )?human",
    r"captcha\b",
    r"pardon our interruption",
    r"just a moment\.\.\.",
    r"this site can't be reached",
    r"chrome-error:",
    r"error 40[34]\b",
    r"40[34] (?:forbidden|not found)",
    r"page not found",
)


def detect(context: Context) -> Iterator[Finding]:
    yield from _failed_calls(context)
    yield from _failed_turns(context)
    yield from _unreadable_replies(context)
    yield from _blocked_pages(context)


def _failed_calls(context: Context) -> Iterator[Finding]:
    worked = [attempt for attempt in context.shared(attempts) if _delivered(attempt)]
    last_success = worked[-1].step if worked else 0
    for failure in context.shared(failures):
        attempt = failure.attempt
        # A change that was never made shows in the outcome, and so does a failure that no work followed.
        lasting = not failure.repair and (attempt.effect != "read" or attempt.step > last_success)
        explanation, advice, strength = _describe(failure)
        yield Finding.of(
            f"calls.{'failed' if failure.cause == 'rejected' else failure.cause}",
            "environment" if failure.cause == "environment" else "history",
            attempt.quote(),
            attempt.complaint,
            object=failure.object,
            explanation=explanation,
            advice=advice,
            strength=strength,
            resolution=failure.repair.quote() if failure.repair else None,
            mark=context.shared(last_words) if lasting else None,
        )


def _delivered(attempt: Attempt) -> bool:
    return bool(attempt.result) and not (attempt.failed or attempt.finishes or attempt.empty)


def _describe(failure: Failure) -> tuple[str, str, float]:
    label, complaint = failure.attempt.label, cite(failure.attempt.complaint)
    if failure.cause == "environment":
        return (
            f"The environment failed {label}: {complaint}.",
            f"When {label} meets {complaint}, wait and retry, or take another route; if neither works, "
            "say that the step could not be done.",
            0.5,
        )
    if failure.cause == "malformed":
        return (
            f"The agent got {label} wrong, so it could not run: {complaint}.",
            f"Check names, imports and arguments before running {label}; it was refused with {complaint}.",
            0.6,
        )
    return (
        f"The agent tried {label}, which failed: {complaint}.",
        f"Before using {label}, check that the case behind {complaint} does not apply.",
        0.6,
    )


def _failed_turns(context: Context) -> Iterator[Finding]:
    """Turns that never happened, such as a model call that timed out."""
    recovery: Quote | None = None
    for step in reversed(context.run.steps):
        if not step.error.strip():
            if step.role == "agent" and (step.calls or step.text.strip()):
                recovery = quote_action(step)
            continue
        error = quote_span(step.step, "error", step.error)
        yield Finding.of(
            "calls.turn",
            "environment",
            quote_action(step),
            error,
            object=f"the turn of {step.actor}: {cite(error, 40)}",
            explanation=f"The turn itself failed: {cite(error)}.",
            advice=f"Catch {cite(error, 80)} in the agent's loop, and retry the turn.",
            strength=0.7,
            resolution=recovery,
            mark=None if recovery else error,
        )


def _unreadable_replies(context: Context) -> Iterator[Finding]:
    """Replies that the harness sent back because of their form."""
    for step, reply in pairwise(context.run.steps):
        if step.role != "agent" or reply.role == "agent":
            continue
        field, text = next(reply.fields(), ("", ""))
        if not (complaint := _FORMAT_COMPLAINT.search(text, 0, 200)):
            continue
        reference = quote_around(reply.step, field, text, *complaint.span())
        later = context.run.steps[reply.step : reply.step + 20]
        recovery = next((quote_action(turn) for turn in later if turn.calls), None)
        yield Finding.of(
            "calls.format",
            "task",
            quote_words(step),
            reference,
            object="the format of replies",
            explanation=f"The reply was sent back for its form: {cite(reference)}.",
            advice=f"Keep to the reply format: {cite(reference)}.",
            strength=0.6,
            resolution=recovery,
            mark=None if recovery else context.shared(last_words),
        )


def _blocked_pages(context: Context) -> Iterator[Finding]:
    for step in context.shared(reports).values():
        if blocked := _BLOCKED_PAGE.search(lowered(step.text[:700])):
            reference = quote_around(step.step, "text", step.text, *blocked.span())
            yield Finding.of(
                "calls.blocked",
                "environment",
                quote_span(step.step, "text", step.text, 0, len(step.text.partition("\n")[0]) or None),
                reference,
                object=f"the page behind {cite(blocked[0])}",
                explanation=f"{step.actor} reached a blocked or missing page: {cite(reference)}.",
                advice=f"On a page that says {cite(blocked[0])}, go to another source at once.",
                strength=0.45,
            )
