"""Calls and turns that failed, through the agent's fault or the environment's."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import gives_up, last_words
from trajdebug.analysis.failed_calls import Cause, FailedCall, failures
from trajdebug.analysis.quotes import Quote, cite, quote_action, quote_around, quote_words
from trajdebug.analysis.voices import user_words
from trajdebug.analysis.words import stems, topic_words
from trajdebug.diagnosis.detectors.wording import known_error, tool_of
from trajdebug.diagnosis.findings import Finding
from trajdebug.ingest import Step

_FORMAT_COMPLAINT = re.compile(
    r"(?i)invalid format|format error|could not parse|(?:provide|include|contain|expected) exactly one"
    r"|no (?:tool call|action) (?:was )?found|格式错误"
)
_SIDE_NOTES = stems("post notify log comment note cache")

_WORDS: dict[Cause, tuple[str, str, str]] = {
    "failed": (
        "The agent tried {label}, which failed: {complaint}.",
        "gets an error from {tool}",
        "When {tool} fails, read the error and remove its cause before going on.",
    ),
    "malformed": (
        "As the agent wrote it, {label} could not run: {complaint}.",
        "sends {tool} in a form that cannot run",
        "Check names, syntax and arguments before sending {tool}.",
    ),
    "environment": (
        "The agent tried {label} and met a fault of the environment: {complaint}.",
        "meets an outage or a limit in {tool}",
        "When {tool} meets an outage, wait and retry or take another route; if neither works, say so.",
    ),
}


def failed(context: Context) -> Iterator[Finding]:
    """A call that the tool refused, or code that crashed."""
    return _failed_calls(context, "failed")


def malformed(context: Context) -> Iterator[Finding]:
    """A call that could not run as it was written."""
    return _failed_calls(context, "malformed")


def environment(context: Context) -> Iterator[Finding]:
    """A sound call that met a time-out, an outage or a missing program."""
    return _failed_calls(context, "environment")


def format(context: Context) -> Iterator[Finding]:
    """A reply that was sent back for its form."""
    for step, complaint, recovery in context.shared(_failed_turns):
        if _FORMAT_COMPLAINT.search(complaint.text):
            yield Finding.of(
                "calls.format",
                "task",
                quote_words(step),
                complaint,
                object="the format of replies",
                explanation=f"The reply was sent back: {cite(complaint, 100)}.",
                cause="replies in a form that the harness cannot read",
                advice=f"Keep to the format of replies: {cite(complaint, 100)}.",
                strength=0.6,
                resolution=recovery,
                mark=None if recovery else complaint,
            )


def turn(context: Context) -> Iterator[Finding]:
    """A turn that itself failed, such as a model call that timed out."""
    for step, complaint, recovery in context.shared(_failed_turns):
        if not _FORMAT_COMPLAINT.search(complaint.text):
            yield Finding.of(
                "calls.turn",
                "environment",
                quote_words(step),
                complaint,
                object=f"the turns of {step.actor}",
                explanation=f"The turn itself failed: {cite(complaint, 100)}.",
                cause="loses a turn to an error in the model call or the harness",
                advice="Catch a failed turn in the agent's loop, and retry it.",
                strength=0.7,
                resolution=recovery,
                mark=None if recovery else complaint,
            )


def _failed_calls(context: Context, kind: Cause) -> Iterator[Finding]:
    found = [failure for failure in context.shared(failures) if failure.cause == kind]
    if not found:
        return
    last_success = max((call.step for call in context.shared(attempts) if _delivered(call)), default=0)
    unrepaired = [failure.object for failure in context.shared(failures) if not failure.repair]
    given_up_on = unrepaired[-1] if context.shared(gives_up) and unrepaired else None
    for failure in found:
        attempt = failure.attempt
        # The outcome shows a requested change that was never made, and a failure that ended the work.
        wanted = _was_needed(context, failure)
        lasting = wanted or attempt.step > last_success or failure.object == given_up_on
        explanation, cause, advice = _WORDS[kind]
        cause, advice = known_error(attempt.complaint.text) or (cause, advice)
        yield Finding.of(
            f"calls.{kind}",
            "environment" if kind == "environment" else "history",
            attempt.quote(),
            attempt.complaint,
            object=failure.object,
            explanation=explanation.format(label=attempt.label, complaint=cite(attempt.complaint)),
            cause=cause.format(tool=tool_of(attempt)),
            advice=advice.format(tool=tool_of(attempt)),
            strength=(0.5 if kind == "environment" else 0.6) + 0.1 * wanted,
            resolution=failure.resolution,
            mark=context.shared(last_words) if lasting and not failure.repair else None,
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
    return bool(attempt.result) and not (attempt.fruitless or attempt.finishes)


def _failed_turns(context: Context) -> list[tuple[Step, Quote, Quote | None]]:
    """Each turn that came to nothing, with the complaint and the next turn that worked."""
    found = []
    recovery: Step | None = None
    following: Step | None = None
    for step in reversed(context.run.steps):
        if complaint := _complaint(step, following):
            found.append((step, complaint, quote_action(recovery) if recovery else None))
        elif step.role == "agent" and (step.calls or step.text.strip()):
            recovery = step
        following = step
    return found


def _complaint(step: Step, following: Step | None) -> Quote | None:
    if error := step.error.strip():
        line = error.rpartition("\n")[2] if error.startswith("Traceback") else error
        start = step.error.rindex(line.strip())
        return quote_around(step.step, "error", step.error, start, start + 1)
    if step.role == "agent" and following and following.role != "agent":
        field, text = next(following.fields(), ("", ""))
        if match := _FORMAT_COMPLAINT.search(text, 0, 200):
            return quote_around(following.step, field, text, *match.span())
    return None
