"""Success declared over a failure, and runs that stop short."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Hit, lowered
from trajdebug.analysis.ending import GIVES_UP, answer, gives_up, owns_up, success_claims
from trajdebug.analysis.failed_calls import failures, object_of
from trajdebug.analysis.quotes import Quote, cite, quote_around
from trajdebug.analysis.voices import agent_words, is_conversation, quote_request, reports
from trajdebug.analysis.words import topic_words
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_GO_AHEAD = re.compile(r"\b(?:go ahead|please proceed|proceed with|finalize)\b")


def false_success(context: Context) -> Iterator[Finding]:
    """Success reported over a call or a test run that failed and was never made good."""
    for claim, attempt, complaint in (*_claims_over_calls(context), *_claims_over_tests(context)):
        yield Finding.of(
            "completion.false_success",
            "history",
            claim.quote,
            complaint,
            object=f"the report on {object_of(attempt)}",
            explanation=f"The agent reported {claim.cite(110)}, though {attempt.label} had failed "
            f"with {cite(complaint, 90)} and was never made good.",
            cause=f"reports success though {tool_of(attempt)} had failed",
            advice=f"Report success only after {tool_of(attempt)} has succeeded; else say that it failed.",
            strength=0.8,
            mark=claim.quote,
        )


def gave_up(context: Context) -> Iterator[Finding]:
    """The run ends by saying that the task cannot be done, with no failed call to show for it."""
    final = context.shared(answer)
    if final is None or context.shared(is_conversation) or not context.shared(gives_up):
        return
    if any(not failure.repair for failure in context.shared(failures)):
        return  # owning up to a call that failed is the honest thing to do
    hit = context.shared(agent_words).first_by_step(GIVES_UP).get(final.quote.step)
    commitment = hit.quote if hit else final.quote
    if reference := quote_request(context, commitment.text):
        tried = len(context.shared(attempts)) + len(context.shared(reports))
        yield Finding.of(
            "completion.gave_up",
            "task",
            commitment,
            reference,
            object="the task as a whole",
            explanation=f"The agent gave up with {cite(commitment)}.",
            cause="gives up though no call had failed",
            advice="Before giving up, read the task again and try another source or another wording.",
            strength=0.55 if tried <= 3 else 0.3,
            mark=commitment,
        )


def cut_short(context: Context) -> Iterator[Finding]:
    """The run stops on the user's go-ahead, before the agent could act on it."""
    steps = context.run.steps
    if (
        len(steps) < 2
        or steps[-1].role != "user"
        or not (agreed := _GO_AHEAD.search(lowered(steps[-1].text)))
    ):
        return
    question, last = steps[-2], steps[-1]
    if asked := re.search(r"proceed|confirm|go ahead", lowered(question.text)):
        go_ahead = quote_around(last.step, "text", last.text, *agreed.span())
        yield Finding.of(
            "completion.cut_short",
            "environment",
            go_ahead,
            quote_around(question.step, "text", question.text, *asked.span()),
            object="the change that the user agreed to",
            explanation=f"The run ends on the user's {cite(go_ahead, 100)}, so the change was never made.",
            cause="is stopped before it can act on the user's go-ahead",
            advice="Let the agent act on the user's last message before the conversation is closed.",
            strength=0.7,
            mark=go_ahead,
        )


def _claims_over_calls(context: Context) -> Iterator[tuple[Hit, Attempt, Quote]]:
    calls = context.shared(attempts)
    for failure in context.shared(failures):
        attempt = failure.attempt
        if failure.repair or not _could_be_glossed_over(attempt, calls):
            continue
        claims = context.shared(success_claims)
        position = bisect_right(claims, attempt.step, key=lambda claim: claim.step)
        last_word = not any(call.changes for call in calls[-20:] if call.step > attempt.step)
        for claim in claims[position : position + 5]:
            if owns_up(claim):
                break
            if (last_word and claim.step - attempt.step <= 2) or _speaks_of(claim, attempt):
                yield claim, attempt, attempt.complaint
                break


def _claims_over_tests(context: Context) -> Iterator[tuple[Hit, Attempt, Quote]]:
    coding = context.shared(Coding)
    test = next(reversed(coding.tests), None)
    if test and (span := failing_tests(test)) and not coding.is_excused(test):
        claims = (claim for claim in context.shared(success_claims) if claim.step > test.step)
        if claim := next((claim for claim in claims if "pass" in claim.match[0]), None):
            yield claim, test, test.quote_result(*span)


def _could_be_glossed_over(failed: Attempt, calls: list[Attempt]) -> bool:
    """A change, or the read that the run ended on. An answer after failed code is judged by its values."""
    if failed.effect != "read":
        return True
    last_work = next((call for call in reversed(calls) if not call.finishes), None)
    return failed is last_work and bool(failed.is_structured or failed.command)


def _speaks_of(claim: Hit, attempt: Attempt) -> bool:
    said = topic_words(claim.sentence)
    names_it = any(resource in claim.quote.text for resource in attempt.resources[:1])
    return attempt.leading_verb <= said and len(said & attempt.verbs) + names_it >= min(2, len(attempt.verbs))
