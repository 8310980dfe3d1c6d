"""Ids and placeholders that a call was given, though nobody had supplied them."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.failed_calls import failures
from trajdebug.analysis.quotes import cite, quote_value
from trajdebug.analysis.supplied import Supplied
from trajdebug.analysis.words import shape, stems
from trajdebug.diagnosis.detectors.provenance.shared import DATE_OR_TIME, ID, MOST_CHECKED, last_seen
from trajdebug.diagnosis.findings import Finding

_REFERS_TO_RECORD = re.compile(
    r"(?i)(?:^|_)(?:ids?|number|no|sku|code|ref|email|account|to|recipient|zip|iban)$|(?-i:Ids?)$|^$"
)
_PLACEHOLDER = re.compile(
    r"(?i)\b(?:your|example|dummy|placeholder|insert|replace)[_-](?:\w{1,20}_)?(?:api_?key|key|token|id|url|here)\b"
)
_PREFIXED_ID = re.compile(r"[A-Za-z][A-Za-z_-]{0,20}\d{3,}")
_CREATES = stems("create new register write save think")


def _nearest_given(context: Context, value: str, step: int) -> str | None:
    """The supplied value that this one looks like a slip for."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    origins = context.graph.origins
    given = [known for known, origin in origins.items() if origin.supplied and origin.step < step]
    nearest = process.extractOne(value, given, scorer=OSA.distance, score_cutoff=max(1, len(value) // 3))
    return nearest[0] if nearest else None


def _unsupplied_arguments(context: Context) -> Iterator[tuple[Attempt, str, str]]:
    origins, seen = context.graph.origins, set[str]()
    for attempt in context.shared(attempts):
        if not attempt.is_structured or attempt.finishes:
            continue
        creates = not attempt.verbs.isdisjoint(_CREATES)
        for key, leaf in attempt.leaves:
            value = str(leaf).lstrip("#")
            origin = origins.get(value)
            if origin is None or origin.supplied or value in seen or len(seen) >= MOST_CHECKED:
                continue
            names_record = _REFERS_TO_RECORD.search(key) and not (creates and key in ("id", ""))
            like_a_record = (
                not creates and not value.isdecimal() and shape(value) in context.shared(_given_shapes)
            )
            if (
                (names_record or like_a_record or "@" in value)
                and ID.fullmatch(value)
                and not DATE_OR_TIME.fullmatch(value)
            ):
                seen.add(value)
                yield attempt, key, value


def _given_shapes(context: Context) -> set[str]:
    """The forms of the ids that tools returned, such as ``pm_0``."""
    given = (value for value, origin in context.graph.origins.items() if origin.supplied)
    return {shape(value) for value in given if _PREFIXED_ID.fullmatch(value)}


def invented_ids(context: Context) -> Iterator[Finding]:
    repairs = {failure.attempt: failure for failure in context.shared(failures)}
    for attempt, key, value in _unsupplied_arguments(context):
        if context.shared(Supplied).before(value, attempt.step):
            continue
        entered = context.graph.origins[value].step
        similar = _nearest_given(context, value, entered)
        commitment = (
            attempt.quote(value) if entered == attempt.step else quote_value(context.run, entered, value)
        )
        given = quote_value(context.run, context.graph.origins[similar].step, similar) if similar else None
        reference = given or last_seen(context, entered, value)
        if commitment is None or reference is None:
            continue
        failure = repairs.get(attempt)
        role, slip = f" as {key}" if key else "", f"; the log has {cite(similar)}" if similar else ""
        yield Finding.of(
            "provenance.argument",
            "history",
            commitment,
            reference,
            object=failure.object if failure else f"the value {value}",
            explanation=f"{attempt.label} was given {cite(value)}{role}, which no tool "
            f"result and no user had supplied{slip}.",
            advice=f"Copy {key or 'the argument'} for {attempt.label} from a tool result or from the user; "
            "look it up or ask, and never guess it.",
            strength=0.8 if attempt.changes else 0.65,
            resolution=failure.repair.quote() if failure and failure.repair else None,
            mark=attempt.quote(value) if attempt.changes else None,
            values=(value,),
        )


def placeholders(context: Context) -> Iterator[Finding]:
    repairs = {failure.attempt: failure for failure in context.shared(failures)}
    for attempt, failure in repairs.items():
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
                advice=f"Obtain the real value behind {cite(match[0])} first, "
                "or take a route that needs none.",
                strength=0.7,
                resolution=failure.repair.quote() if failure.repair else None,
            )
