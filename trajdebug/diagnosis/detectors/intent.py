"""An action that is not the one the agent had just decided on."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit
from trajdebug.analysis.quotes import cite, field_text
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import CONDITIONAL, NEGATED, shape
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_DECIDES = Cue(
    r"i(?:'ll| will| should| need to| must| am going to|'m going to) ",
    r"let(?:'s| me) ",
    r"we(?:'ll| will| should| need to) ",
    r"next,? ",
    r"now,? ",
    r"so ",
    "我(?:将|要|需要|应该|先)",
    "现在",
    "接下来",
    "应该",
)
_LOOK_AHEAD = 40


def value(context: Context) -> Iterator[Finding]:
    """A call that takes another id than the one that its own step had decided on."""
    calls = context.shared(attempts)
    if not any(call.is_structured for call in calls):
        return
    decisions = {hit.step: hit for hit in context.shared(agent_words).find(_DECIDES)}
    for position, attempt in enumerate(calls):
        decision = decisions.get(attempt.step)
        if not (decision and attempt.is_structured and len(attempt.turn.calls) == 1):
            continue
        if not (swap := _swap(context, attempt, decision)):
            continue
        meant, used = swap
        later = calls[position + 1 : position + _LOOK_AHEAD]
        redone = next((c for c in later if c.name == attempt.name and meant in c.call.arguments), None)
        lasts = attempt.changes and (attempt.effect == "irreversible" or not redone)
        yield Finding.of(
            "intent.value",
            "intra_step",
            attempt.quote(used),
            decision.quote,
            object=f"the value {used}",
            explanation=f"The agent decided on {cite(meant)} but gave {attempt.label} {cite(used)}.",
            cause=f"gives {tool_of(attempt)} another value than the one it decided on",
            advice=f"Before sending {tool_of(attempt)}, compare its arguments with what was decided.",
            strength=0.8 if attempt.changes else 0.6,
            resolution=redone.quote(meant) if redone and not redone.failed else None,
            mark=attempt.quote_result() if lasts else None,
            values=(used,),
        )


def _swap(context: Context, attempt: Attempt, decision: Hit) -> tuple[str, str] | None:
    """A value decided on but not sent, and one of its kind that was sent but never spoken of."""
    if NEGATED.search(decision.sentence) or CONDITIONAL.search(decision.sentence):
        return None
    sent = {value for _, leaf in attempt.leaves[:50] for value in extract_values(str(leaf)[:200])}
    said = extract_values(f"{attempt.turn.thought}\n{attempt.turn.text}") if sent else set()
    for meant in sorted(extract_values(decision.quote.text) - sent):
        alike = [value for value in sent if _same_kind(context, value, meant)]
        if alike and said.isdisjoint(alike) and meant not in attempt.call.arguments:
            return meant, min(alike)
    return None


def _same_kind(context: Context, first: str, second: str) -> bool:
    """Whether two values have one form, or came under the same key in the same result."""
    prefixes = [re.match(r"[A-Za-z]+[-_](?=\w*\d)", value) for value in (first, second)]
    if shape(first) == shape(second) or (prefixes[0] and prefixes[1] and prefixes[0][0] == prefixes[1][0]):
        return abs(len(first) - len(second)) < 2
    origin = context.graph.origins.get(first)
    if origin is None or origin != context.graph.origins.get(second) or not origin.supplied:
        return False
    text = field_text(context.run, origin.step, origin.field)
    keys = [re.search(rf'"(\w+)": ?"{re.escape(value)}"', text) for value in (first, second)]
    return bool(keys[0] and keys[1] and keys[0][1] == keys[1][1])
