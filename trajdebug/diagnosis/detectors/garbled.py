"""Calls that never did what they were meant to, because their arguments arrived mangled."""

from collections.abc import Iterator

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.garbling import garbled, is_crippling
from trajdebug.diagnosis.findings import CLEAR, Finding

CAUSE = "sends tool arguments that open with stray characters, so its calls do nothing"
ADVICE = (
    "Start each command, path and file with its own first character, never a stray `:`, `>` or `,`. "
    "If a call returns nothing where you expected output, reread what you sent."
)
_MOST_TRIGGERS = 30


def extent(context: Context) -> str:
    """A sentence on how much of the run was lost this way, if more than one call was."""
    calls = list(context.shared(garbled))
    if len(calls) < 2:
        return ""
    return (
        f"In all, {len(calls)} of the run's {len(context.shared(attempts))} calls arrived mangled, from step "
        f"{calls[0].step} on; the usual source is the model or its server's tool-call parser."
    )


def arguments(context: Context) -> Iterator[Finding]:
    mangled, calls = context.shared(garbled), context.shared(attempts)
    if not mangled:
        return
    last = next(reversed(mangled))
    later = (call for call in calls if call.step > last.step and call.name == last.name)
    recovery = next((call for call in later if call.call.result is not None and not call.failed), None)
    shown = list(mangled)
    for call in shown[: _MOST_TRIGGERS - 1] + shown[_MOST_TRIGGERS - 1 :][-1:]:
        yield Finding.of(
            "garbled.arguments",
            "intra_step",
            call.quote(),
            call.quote_result(),
            object="the arguments of its calls",
            explanation=f"Step {call.step} {mangled[call].fault}. {extent(context)}".strip(),
            cause=CAUSE,
            advice=ADVICE,
            strength=CLEAR,
            resolution=recovery.quote() if recovery else None,
            mark=context.shared(last_words) if is_crippling(context) else None,
        )
