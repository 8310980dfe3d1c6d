"""Passing runs of the same task stand in for the expected actions, where no checker gave any."""

from collections.abc import Iterator

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.voices import quote_request
from trajdebug.diagnosis.backtrace import actions
from trajdebug.diagnosis.backtrace.differences import Difference, differences
from trajdebug.diagnosis.findings import Finding
from trajdebug.text import count

_STRENGTH = 0.45
"""Short of proof: a task may have more than one right solution."""


def passing_contexts(context: Context) -> list[Context]:
    return [Context(run, context.config) for run in context.passing]


def detect(context: Context) -> Iterator[Finding]:
    """The first difference in the changes made that sets this run apart from every passing one."""
    run, others = context.run, context.shared(passing_contexts)
    if not others or run.outcome == "passed" or not context.agent_steps:
        return
    if run.failure and (run.failure.expected_calls is not None or run.failure.kind == "infrastructure"):
        return
    first, *rest = (_against(context, other) for other in others)
    shared = (found for key, found in first.items() if all(key in theirs for theirs in rest))
    if difference := next(shared, None):
        account = actions.account(context, difference)
        yield Finding.of(
            f"passing.{account.kind}",
            "task",
            account.commitment,
            quote_request(context, account.commitment.text) or account.commitment,
            object=actions.about(difference.call),
            explanation=" ".join(
                [
                    f"Going by {count(len(others), 'passing run')} of this task:",
                    *filter(None, account.sentences),
                ]
            ),
            cause=account.cause,
            advice=account.advice,
            strength=_STRENGTH,
            mark=account.commitment,
        )


def _against(context: Context, other: Context) -> dict[tuple[str, int, bool], Difference]:
    """Commands and file edits are left out, since no two runs would write them alike."""
    theirs = [call.call for call in other.shared(attempts) if call.changes and call.is_structured]
    found = differences(context, theirs)
    return {
        (each.call.name, each.made.step if each.made else 0, bool(each.wrong)): each
        for each in found
        if (not each.made or each.made.is_structured) and not actions.is_free_form(each.call)
    }
