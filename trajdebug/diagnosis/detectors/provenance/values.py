"""Ids, figures and names that no tool and no user supplied, blamed where they entered the run."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts, previous_attempt
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import answer
from trajdebug.analysis.failed_calls import failure_by_call, failures
from trajdebug.analysis.graph import is_supplied
from trajdebug.analysis.numbers import is_derivable, is_number, numbers_in
from trajdebug.analysis.quotes import Quote, cite, code_span, quote_value
from trajdebug.analysis.supplied import Supplied
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import quote_request
from trajdebug.analysis.words import shape, stems
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_ID = re.compile(r"#?(?=[\w.@-]*[\d@])[A-Za-z0-9][\w.@-]{3,60}")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d.*)?|\d{1,4}(?:\.\d+)?")
_MOST_CHECKED = 40
_REFERS_TO_RECORD = re.compile(
    r"(?i)(?:^|_)(?:ids?|number|no|sku|code|ref|email|account|to|recipient|zip|iban)$|(?-i:Ids?)$|^$"
)
_PLACEHOLDER = re.compile(
    r"(?i)\b(?:your|example|dummy|placeholder|insert|replace)[_-](?:\w{1,20}_)?(?:api_?key|key|token|id|url|here)\b"
)
_PREFIXED_ID = re.compile(r"[A-Za-z][A-Za-z_-]{0,20}\d{3,}")
_CREATES = stems("create new register write save think")
_CONSTANTS = {"100", "1000", "1000000", "1024", "360", "365", "3600", "180"}
_RESULT_OF_SUM = re.compile(r"[-+*/×][^\n=≈]{1,40}[=≈][ *$]{0,4}([\d,.]{1,30})")
_RECENT_STEPS = 12


def argument(context: Context) -> Iterator[Finding]:
    """An id in a call that no tool or user had supplied."""
    for attempt, key, value in context.shared(_unsupplied_arguments):
        entered = context.graph.origins[value].step
        similar = _nearest_given(context, value, entered)
        commitment = (
            attempt.quote(value) if entered == attempt.step else quote_value(context.run, entered, value)
        )
        given = quote_value(context.run, context.graph.origins[similar].step, similar) if similar else None
        reference = given or _last_seen(context, entered, value)
        if commitment is None or reference is None:
            continue
        failure = context.shared(failure_by_call).get(attempt)
        name = code_span(key) if key else "argument"
        role, slip = f" as {key}" if key else "", f"; the log has {cite(similar)}" if similar else ""
        yield Finding.of(
            "provenance.argument",
            "history",
            commitment,
            reference,
            object=failure.object if failure else f"the value {value}",
            explanation=f"{attempt.label} was given {cite(value)}{role}, which no tool "
            f"result and no user had supplied{slip}.",
            cause=f"gives {tool_of(attempt)} a made-up {name}",
            advice=f"Copy the {name} for {tool_of(attempt)} from a tool result or from the user; "
            "look it up or ask, and never guess it.",
            strength=0.8 if attempt.changes else 0.65,
            resolution=failure.resolution if failure else None,
            mark=attempt.quote(value) if attempt.changes else None,
            values=(value,),
        )


def placeholder(context: Context) -> Iterator[Finding]:
    """A failed call that held a stand-in such as ``YOUR_API_KEY``."""
    for failure in context.shared(failures):
        attempt = failure.attempt
        match = _PLACEHOLDER.search(attempt.call.arguments, 0, 20_000)
        if match and not context.shared(Supplied).before(match[0], attempt.step):
            yield Finding.of(
                "provenance.placeholder",
                "history",
                attempt.quote(match[0]),
                attempt.complaint,
                object=failure.object,
                explanation=f"The agent ran {attempt.label} with the placeholder {cite(match[0])} "
                "in place of a real value.",
                cause="runs a call with a placeholder in place of a key or id",
                advice="Obtain the real key or id before making the call, or take a route that needs none.",
                strength=0.7,
                resolution=failure.resolution,
            )


def figure(context: Context) -> Iterator[Finding]:
    """A figure or name that the outcome rests on, though it was neither supplied nor worked out."""
    if context.shared(Coding).edits:
        return
    known = {value for _, _, value in context.shared(_unsupplied_arguments)}
    origins, blamed = context.graph.origins, set[int]()
    for value, mark in _figures_relied_on(context):
        origin = origins.get(value)
        if origin is None or origin.supplied or value in known or len(known) >= _MOST_CHECKED:
            continue
        known.add(value)
        if origin.step in blamed or (_DATE_OR_TIME.fullmatch(value) and not is_number(value)):
            continue
        if context.shared(Supplied).before(value, origin.step) or _is_worked_out(context, value, origin.step):
            continue
        if _was_borne_out(context, value, origin.step):
            continue
        commitment = quote_value(context.run, origin.step, value)
        reference = commitment and _last_seen(context, origin.step, commitment.text)
        if commitment is None or reference is None:
            continue
        blamed.add(origin.step)
        previous = context.shared(previous_attempt).get(origin.step)
        reliance = "the outcome rests on it" if mark.step == origin.step else f"step {mark.step} relies on it"
        acted_on = mark.field.endswith("arguments") and mark.step < context.agent_steps[-1].step
        had_nothing = previous is None or previous.fruitless
        yield Finding.of(
            "provenance.figure",
            "history" if reference.step else "task",
            commitment,
            reference,
            object=f"the value {value}",
            explanation=f"{cite(value)} first appears here, in the agent's own words; no tool result and no "
            f"user had supplied it, and {reliance}.",
            cause=f"relies on a {'figure' if is_number(value) else 'name'} that no source gave",
            advice="Take each figure and name from a tool result, or compute it with a tool; "
            "if no source gives it, say that it is unknown.",
            strength=0.5 + 0.1 * (had_nothing or not is_number(value)) + 0.15 * acted_on,
            mark=mark,
            values=(value,),
        )


def _unsupplied_arguments(context: Context) -> list[tuple[Attempt, str, str]]:
    found = []
    origins, seen = context.graph.origins, set[str]()
    for attempt in context.shared(attempts):
        if not attempt.is_structured or attempt.finishes:
            continue
        creates = not attempt.verbs.isdisjoint(_CREATES)
        for key, leaf in attempt.leaves:
            value = str(leaf).lstrip("#")
            origin = origins.get(value)
            if origin is None or origin.supplied or value in seen or len(seen) >= _MOST_CHECKED:
                continue
            names_record = _REFERS_TO_RECORD.search(key) and not (creates and key in ("id", ""))
            like_a_record = (
                not creates and not value.isdecimal() and shape(value) in context.shared(_given_shapes)
            )
            if (
                (names_record or like_a_record or "@" in value)
                and _ID.fullmatch(value)
                and not _DATE_OR_TIME.fullmatch(value)
            ):
                seen.add(value)
                if not context.shared(Supplied).before(value, attempt.step):
                    found.append((attempt, key, value))
    return found


def _given_shapes(context: Context) -> set[str]:
    """The forms of the ids that tools returned, such as ``pm_0``."""
    given = (value for value, origin in context.graph.origins.items() if origin.supplied)
    return {shape(value) for value in given if _PREFIXED_ID.fullmatch(value)}


def _nearest_given(context: Context, value: str, step: int) -> str | None:
    """The supplied value that this one looks like a slip for."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    origins = context.graph.origins
    given = [known for known, origin in origins.items() if origin.supplied and origin.step < step]
    nearest = process.extractOne(
        value, sorted(given), scorer=OSA.distance, score_cutoff=max(1, len(value) // 3)
    )
    return nearest[0] if nearest else None


def _last_seen(context: Context, step: int, about: str) -> Quote | None:
    """What the agent had to go on: the last result before the step, else the task."""
    previous = context.shared(previous_attempt).get(step)
    if previous and previous.result.strip():
        return previous.complaint if previous.failed else previous.quote_result()
    return quote_request(context, about)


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
            is_name = " " in value or (_ID.fullmatch(value) and not value[0].isdigit())
            if is_number(value) or (is_name and final.explicit):
                yield value, quote_value(context.run, final.quote.step, value) or final.quote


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
