"""Figures and names that the outcome rests on, though they were neither supplied nor worked out."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import attempts, previous_attempt
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import answer
from trajdebug.analysis.graph import is_supplied
from trajdebug.analysis.numbers import is_derivable, is_number, numbers_in
from trajdebug.analysis.quotes import Quote, cite, quote_value
from trajdebug.analysis.supplied import Supplied
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.detectors.provenance.shared import DATE_OR_TIME, ID, MOST_CHECKED, last_seen
from trajdebug.diagnosis.findings import Finding

_CONSTANTS = {"100", "1000", "1000000", "1024", "360", "365", "3600", "180"}
_RESULT_OF_SUM = re.compile(r"[-+*/×][^\n=≈]{1,40}[=≈][ *$]{0,4}([\d,.]{1,30})")
_RECENT_STEPS = 12


def _figures_relied_on(context: Context) -> Iterator[tuple[str, Quote]]:
    """The values in the answer, in sums and in lasting calls, each with where it is relied on."""
    for attempt in context.shared(attempts):
        if "calcul" in attempt.name.lower() and not attempt.failed:
            for value in sorted(extract_values(re.sub(r"[-/]", " ", attempt.call.arguments)) - _CONSTANTS):
                if value.isdecimal():  # a fraction is more likely a known factor, such as 2.54
                    yield value, attempt.quote(value)
        if attempt.effect == "irreversible" and attempt.changes and attempt.is_structured:
            for _, leaf in attempt.leaves[:50]:
                if type(leaf) in (int, float):
                    yield from ((value, attempt.quote(str(leaf))) for value in extract_values(str(leaf)))
    if final := context.shared(answer):
        for value in sorted(final.values):
            is_name = final.explicit and " " in value
            if is_name or is_number(value) or (ID.fullmatch(value) and not value[0].isdigit()):
                yield value, quote_value(context.run, final.quote.step, value) or final.quote


def unsupported_figures(context: Context, known: set[str]) -> Iterator[Finding]:
    origins, blamed = context.graph.origins, set[int]()
    for value, mark in _figures_relied_on(context):
        origin = origins.get(value)
        if origin is None or origin.supplied or value in known or len(known) >= MOST_CHECKED:
            continue
        known.add(value)
        if origin.step in blamed or (DATE_OR_TIME.fullmatch(value) and not is_number(value)):
            continue
        if context.shared(Supplied).before(value, origin.step) or _is_worked_out(context, value, origin.step):
            continue
        if _was_borne_out(context, value, origin.step):
            continue
        commitment = quote_value(context.run, origin.step, value)
        reference = commitment and last_seen(context, origin.step, commitment.text)
        if commitment is None or reference is None:
            continue
        blamed.add(origin.step)
        previous = context.shared(previous_attempt).get(origin.step)
        reliance = "the outcome rests on it" if mark.step == origin.step else f"step {mark.step} relies on it"
        acted_on = mark.field.endswith("arguments") and mark.step < len(context.run.steps)
        had_nothing = previous is None or previous.failed or previous.empty
        yield Finding.of(
            "provenance.figure",
            "history" if reference.step else "task",
            commitment,
            reference,
            object=f"the value {value}",
            explanation=f"{cite(value)} first appears here, in the agent's own words; no tool result and no "
            f"user had supplied it, and {reliance}.",
            advice=f"Take a fact such as the one in {cite(commitment, 100)} from a tool result, "
            "or compute it with a tool; if there is none, say that it is unknown.",
            strength=0.5 + 0.1 * (had_nothing or not is_number(value)) + 0.15 * acted_on,
            mark=mark,
            values=(value,),
        )


def _was_borne_out(context: Context, value: str, guessed_at: int) -> bool:
    """Whether a tool later gave the same value, other than by echoing a call that held it."""
    for step in context.run.steps[guessed_at:]:
        if any(value in call.arguments for call in step.calls):
            return False
        if any(value in text and is_supplied(step, field) for field, text in step.fields()):
            return step.role != "user"
    return False


def _is_worked_out(context: Context, value: str, step: int) -> bool:
    if not is_number(value):
        return False
    target = float(value)
    turn = context.run.step(step)
    said = " ".join([turn.thought, turn.text, *(call.arguments for call in turn.calls)])[:6000]
    if target in numbers_in(" ".join(_RESULT_OF_SUM.findall(said))):
        return True  # the working is shown; its inputs and its arithmetic are checked on their own
    musings = (call.arguments for call in turn.calls if "think" in call.name.lower())
    prose = " ".join([turn.thought, turn.text, *musings])[:4000]
    own = [number for number in numbers_in(prose) if number != target]
    return is_derivable(target, _operands(context, step)) or is_derivable(target, own)


def _operands(context: Context, step: int) -> list[float]:
    """The numbers in sight of a step, its own last."""
    recent = [text[:4000] for text in _given_before(context, step, step - _RECENT_STEPS)]
    return [number for text in recent[-_RECENT_STEPS:] for number in numbers_in(text)]


def _given_before(context: Context, last: int, first: int) -> Iterator[str]:
    """The text that the task, users and tools had supplied when a step began."""
    yield from (text for _, text in context.run.opening())
    for step in context.run.steps[max(first, 0) : last]:
        for field, text in step.fields():
            if is_supplied(step, field) and (step.step < last or field == "observation"):
                yield text
