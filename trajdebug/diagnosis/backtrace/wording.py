"""What every kind of failure needs to word its findings."""

import json
import re
from collections.abc import Sequence

from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import success_claims
from trajdebug.analysis.quotes import Quote, cite, quote_span
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.records import TriggerKind
from trajdebug.ingest import Failure

_CLOSING_STEPS = 4


def traced(
    kind: str,
    commitment: Quote,
    reference: Quote,
    *sentences: str,
    object: str,
    cause: str,
    advice: str,
    strength: float,
    trigger: TriggerKind = "task",
) -> Finding:
    """A finding that marks the outcome, since the failure itself is what it conflicts with."""
    return Finding.of(
        f"failure.{kind}",
        trigger,
        commitment,
        reference,
        object=object,
        explanation=" ".join(filter(None, sentences)),
        cause=cause,
        advice=advice,
        strength=strength,
        mark=reference,
    )


def quote_failure(failure: Failure, *wanted: str) -> Quote:
    """Quote the line of the failure that holds the most of these words, taken in their order."""
    text, start, lines = failure.text, 0, []
    for line in text.split("\n"):
        if line.strip():
            lines.append((start, line))
        start += len(line) + 1

    def held(line: str) -> int:
        return next((place for place, words in enumerate(wanted) if words not in line), len(wanted))

    start, line = max(lines, key=lambda placed: held(placed[1]), default=(0, ""))
    return quote_span(0, "failure", text, start, start + len(line))


def narrowed(quote: Quote, text: str, key: str, value: object) -> Quote:
    """The ``"key": value`` in a field's JSON, searched from where a quote starts; else that quote."""
    written = r"[\[{]" if isinstance(value, list | dict) else re.escape(json.dumps(value, ensure_ascii=False))
    pair = re.compile(rf'"{re.escape(key)}"\s*:\s*(?={written})').search(text, quote.start)
    if pair is None:
        return quote
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, pair.end())
    except ValueError:
        return quote
    return quote_span(quote.step, quote.field, text, pair.start(), end)


def listed(items: Sequence[str], most: int = 3) -> str:
    """Write "a", "a and b", or "a, b, c and 2 more"."""
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def closing(context: Context, since: int) -> str:
    """A sentence on how the agent ended, if that is telling."""
    return falls_silent(context) or claim_of_success(context, since)


def falls_silent(context: Context) -> str:
    """A sentence on a run that ends on an empty turn, as when the model returns nothing."""
    last = next(reversed(context.agent_steps), None)
    if last is None or last.text or last.calls or last.error or last.state:
        return ""
    return f"The agent stops at step {last.step}, with a turn that neither answers nor calls a tool."


def claim_of_success(context: Context, since: int) -> str:
    """A sentence on the agent's closing claim that the work is done, if it made one."""
    first = max(since, context.last - _CLOSING_STEPS)
    claims = [claim for claim in context.shared(success_claims) if claim.step >= first]
    return f"At step {claims[-1].step} it reports {cite(claims[-1].quote, 110)}." if claims else ""
