"""Calls that failed, through the agent's fault or the environment's."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, lowered
from trajdebug.analysis.ending import gives_up, last_words
from trajdebug.analysis.failed_calls import FailedCall, failures
from trajdebug.analysis.quotes import (
    Quote,
    cite,
    quote_action,
    quote_around,
    quote_first_line,
    quote_words,
)
from trajdebug.analysis.voices import reports, user_words
from trajdebug.analysis.words import stems, topic_words
from trajdebug.diagnosis.detectors.remedies import usual_remedy
from trajdebug.diagnosis.findings import Finding
from trajdebug.ingest import Step

_FORMAT_COMPLAINT = re.compile(
    r"(?i)invalid format|format error|could not parse|(?:provide|include|contain|expected) exactly one"
    r"|no (?:tool call|action) (?:was )?found|格式错误"
)
_SIDE_NOTES = stems("post notify log comment note cache")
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
    yield from _blocked_pages(context)


def _failed_calls(context: Context) -> Iterator[Finding]:
    worked = [attempt for attempt in context.shared(attempts) if _delivered(attempt)]
    last_success = worked[-1].step if worked else 0
    unrepaired = [failure.object for failure in context.shared(failures) if not failure.repair]
    given_up_on = unrepaired[-1] if context.shared(gives_up) and unrepaired else None
    for failure in context.shared(failures):
        attempt = failure.attempt
        # The outcome shows a requested change that was never made, and a failure that ended the work.
        wanted = _was_needed(context, failure)
        lasting = not failure.repair and (
            wanted or attempt.step > last_success or failure.object == given_up_on
        )
        explanation, advice, strength = _describe(failure)
        yield Finding.of(
            f"calls.{'failed' if failure.cause == 'rejected' else failure.cause}",
            "environment" if failure.cause == "environment" else "history",
            attempt.quote(),
            attempt.complaint,
            object=failure.object,
            explanation=explanation,
            advice=advice,
            strength=strength + 0.1 * wanted,
            resolution=failure.repair.quote() if failure.repair else None,
            mark=context.shared(last_words) if lasting else None,
        )


def _was_needed(context: Context, failure: FailedCall) -> bool:
    """Whether a failed call was part of the work, rather than a look around or a note on the side."""
    attempt = failure.attempt
    asked = context.shared(_request_topic)
    if attempt.effect == "read":
        return attempt.may_act and (failure.cause == "malformed" or attempt.leading_verb <= asked)
    if attempt.is_structured and attempt.verbs.isdisjoint(_SIDE_NOTES):
        return True
    return not asked.isdisjoint(attempt.verbs | topic_words(" ".join(attempt.resources)))


def _request_topic(context: Context) -> frozenset[str]:
    return topic_words(context.shared(user_words).text[:20_000])


def _delivered(attempt: Attempt) -> bool:
    return bool(attempt.result) and not (attempt.failed or attempt.finishes or attempt.empty)


def _describe(failure: FailedCall) -> tuple[str, str, float]:
    """The explanation, the advice and the strength."""
    label, complaint = failure.attempt.label, cite(failure.attempt.complaint)
    remedy = usual_remedy(failure.attempt.complaint.text)
    if failure.cause == "environment":
        remedy = remedy or "Wait and retry, or take another route; if neither works, say so."
        explanation = f"The agent tried {label} and met a fault of the environment: {complaint}."
        return explanation, f"Be ready for {label} to meet {complaint}. {remedy}", 0.5
    if failure.cause == "malformed":
        remedy = remedy or "Check names, syntax and arguments before sending it."
        explanation = f"As the agent wrote it, {label} could not run: {complaint}."
    else:
        remedy = remedy or "Look up whether that applies first, and if it does, take another route."
        explanation = f"The agent tried {label}, which failed: {complaint}."
    return explanation, f"Keep {label} from failing with {complaint}. {remedy}", 0.6


def _failed_turns(context: Context) -> Iterator[Finding]:
    """Turns that came to nothing: a model call that failed, or a reply sent back for its form."""
    recovery: Quote | None = None
    following: Step | None = None
    for step in reversed(context.run.steps):
        complaint = _complaint(step, following)
        following = step
        if complaint is None:
            if step.role == "agent" and (step.calls or step.text.strip()):
                recovery = quote_action(step)
            continue
        of_form = bool(_FORMAT_COMPLAINT.search(complaint.text))
        words = cite(complaint, 100)
        yield Finding.of(
            "calls.format" if of_form else "calls.turn",
            "task" if of_form else "environment",
            quote_words(step),
            complaint,
            object="the format of replies" if of_form else f"the turns of {step.actor}",
            explanation=f"The reply was sent back: {words}."
            if of_form
            else f"The turn itself failed: {words}.",
            advice=f"Keep to the format: {words}."
            if of_form
            else f"Catch {words} in the loop, and retry the turn.",
            strength=0.6 if of_form else 0.7,
            resolution=recovery,
            mark=None if recovery else complaint,
        )


def _complaint(step: Step, following: Step | None) -> Quote | None:
    if step.error.strip():
        return quote_around(step.step, "error", step.error, 0, len(step.error) - len(step.error.lstrip()) + 1)
    if step.role == "agent" and following and following.role != "agent":
        field, text = next(following.fields(), ("", ""))
        if match := _FORMAT_COMPLAINT.search(text, 0, 200):
            return quote_around(following.step, field, text, *match.span())
    return None


def _blocked_pages(context: Context) -> Iterator[Finding]:
    for step in context.shared(reports).values():
        if blocked := _BLOCKED_PAGE.search(lowered(step.text[:700])):
            reference = quote_around(step.step, "text", step.text, *blocked.span())
            yield Finding.of(
                "calls.blocked",
                "environment",
                quote_first_line(step),
                reference,
                object=f"the page behind {cite(blocked[0])}",
                explanation=f"{step.actor} reached a blocked or missing page: {cite(reference)}.",
                advice=f"On a page that says {cite(blocked[0])}, go to another source at once.",
                strength=0.45,
            )
