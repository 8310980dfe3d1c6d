"""Chooses what to follow back from a failure, and sums the failure up."""

from collections.abc import Iterator

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import quote_span
from trajdebug.diagnosis.backtrace import actions, answers, budget, work
from trajdebug.diagnosis.backtrace.differences import Difference, differences
from trajdebug.diagnosis.backtrace.talk import record_of
from trajdebug.diagnosis.backtrace.wording import narrowed, quote_failure, traced
from trajdebug.diagnosis.findings import CLEAR, Finding
from trajdebug.ingest import Failure

_MOST_DIFFERENCES = 8


def detect(context: Context) -> Iterator[Finding]:
    failure = context.run.failure
    if failure is None or failure.kind == "infrastructure" or not context.agent_steps:
        return
    if context.shared(_differences):
        yield from _actions(context, failure)
    elif failure.kind == "timeout":
        yield from budget.trace(context, failure)
        yield from work.trace(context, failure) if failure.tests else ()
    elif failure.expected_answers:
        yield from answers.trace(context, failure)
    elif failure.kind == "crash":
        yield from budget.trace_crash(context, failure)
    elif failure.kind != "actions":
        yield from work.trace(context, failure)


def summed_up(context: Context) -> Failure | None:
    """The run's failure, with a summary that says what the run did in place of what was expected."""
    failure = context.run.failure
    if failure is None:
        return None
    if found := context.shared(_differences):
        opening = "" if failure.kind == "actions" else f"{failure.summary} "
        more = [f"and {len(found) - _MOST_DIFFERENCES} more"] if found[_MOST_DIFFERENCES:] else []
        summary = f"{opening}{'; '.join([*map(str, found[:_MOST_DIFFERENCES]), *more])}."
    else:
        summary = answers.summary(context) if failure.kind == "answer" else ""
    return failure.model_copy(update={"summary": summary}) if summary else failure


def _differences(context: Context) -> list[Difference]:
    failure = context.run.failure
    if failure is None or failure.expected_calls is None or failure.kind == "infrastructure":
        return []
    return differences(context, failure.expected_calls)


def _actions(context: Context, failure: Failure) -> Iterator[Finding]:
    found = context.shared(_differences)
    for difference in found[:_MOST_DIFFERENCES]:
        account = actions.account(context, difference)
        if difference.call.name in failure.text:
            reference = quote_failure(failure, difference.call.name, record_of(difference.call))
        else:  # an extra call conflicts with the list as a whole
            reference = quote_span(0, "failure", failure.text)
        for wrong in difference.wrong[:1]:
            reference = narrowed(reference, failure.text, wrong.key, wrong.wanted)
        yield traced(
            account.kind,
            account.commitment,
            reference,
            *account.sentences,
            object=actions.about(difference.call),
            cause=account.cause,
            advice=account.advice,
            # Where a missing call was dropped is a judgement; a call that was made is there to see.
            strength=0.9 if difference.made else CLEAR,
        )
