"""An action that is not the one the agent had just decided on."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts, previous_attempt
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Prose, lowered
from trajdebug.analysis.effects import name_words
from trajdebug.analysis.quotes import Quote, cite, quote_around, quote_value
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import CONDITIONAL, NEGATED, shape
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
_OPPOSITES = (
    ("append", "overwrite"),
    ("enable", "disable"),
    ("start", "stop"),
    ("lock", "unlock"),
    ("increase", "decrease"),
    ("approve", "reject"),
)
_NUMBERED_THING = re.compile(r"\b[a-z]{3,20} \d{1,2}\b")
_LOOK_AHEAD = 40


def detect(context: Context) -> Iterator[Finding]:
    calls = context.shared(attempts)
    tools = {call.name for call in calls if call.is_structured} | {tool.name for tool in context.run.tools}
    names = sorted(name for name in tools if "_" in name)
    single = {call.step for call in calls if call.is_structured and len(call.turn.calls) == 1}
    decisions = _decisions(context.shared(agent_words), single) if single else {}
    for position, attempt in enumerate(calls):
        if attempt.step in decisions:
            later = calls[position + 1 : position + _LOOK_AHEAD]
            decision = decisions[attempt.step]
            yield from _other_tool(attempt, decision, names, later)
            yield from _other_value(context, attempt, decision, later)
            yield from _other_direction(attempt, decision)
            yield from _opposite(attempt, decision)
            yield from _other_object(context, attempt, decision)


def _decisions(words: Prose, steps: set[int]) -> dict[int, Quote]:
    """The last plain decision of each step."""
    last = {hit.step: hit for hit in words.find(_DECIDES) if hit.step in steps}
    plain = (hit for hit in last.values() if not NEGATED.search(hit.sentence))
    return {hit.step: hit.quote for hit in plain if not CONDITIONAL.search(hit.sentence)}


def _words_with(attempt: Attempt) -> str:
    return f"{attempt.turn.thought}\n{attempt.turn.text}"


def _same_kind(context: Context, first: str, second: str) -> bool:
    """Whether two values have one form, or came under the same key in the same result."""
    prefixes = [re.match(r"[A-Za-z]+[-_](?=\w*\d)", value) for value in (first, second)]
    if shape(first) == shape(second) or (prefixes[0] and prefixes[1] and prefixes[0][0] == prefixes[1][0]):
        return abs(len(first) - len(second)) < 2
    origin = context.graph.origins.get(first)
    if origin is None or origin != context.graph.origins.get(second) or not origin.supplied:
        return False
    text = dict(context.run.fields(origin.step))[origin.field]
    keys = [re.search(rf'"(\w+)": ?"{re.escape(value)}"', text) for value in (first, second)]
    return bool(keys[0] and keys[1] and keys[0][1] == keys[1][1])


def _other_tool(
    attempt: Attempt, decision: Quote, names: list[str], later: list[Attempt]
) -> Iterator[Finding]:
    said = _words_with(attempt)
    named = [name for name in names if name in decision.text]
    if len(named) != 1 or attempt.name in said or attempt.name.replace("_", " ") in lowered(said):
        return
    redone = next((call for call in later if call.name == named[0] and not call.failed), None)
    if attempt.effect == "read" and redone:
        return  # a look on the way to the action
    field = f"calls.{attempt.index}.name"
    yield Finding.of(
        "intent.tool",
        "intra_step",
        quote_around(attempt.step, field, attempt.name, 0, len(attempt.name)),
        decision,
        object=f"the plan to use {named[0]}",
        explanation=f"The agent decided {cite(decision, 110)} and then called {attempt.label}.",
        advice=f"Before sending a call, check that it is the tool just decided on: {named[0]}, "
        f"not {attempt.label}.",
        strength=0.8 if attempt.changes else 0.55,
        resolution=redone.quote() if redone else None,
        mark=attempt.quote_result() if attempt.changes else None,
    )


def _other_value(
    context: Context, attempt: Attempt, decision: Quote, later: list[Attempt]
) -> Iterator[Finding]:
    sent = {value for _, leaf in attempt.leaves[:50] for value in extract_values(str(leaf)[:200])}
    said = extract_values(_words_with(attempt))
    for meant in sorted(extract_values(decision.text) - sent):
        alike = [value for value in sent if _same_kind(context, value, meant)]
        if not alike or not said.isdisjoint(alike) or meant in attempt.call.arguments:
            continue
        used = min(alike)
        redone = next((c for c in later if c.name == attempt.name and meant in c.call.arguments), None)
        yield Finding.of(
            "intent.value",
            "intra_step",
            attempt.quote(used),
            quote_value(context.run, attempt.step, meant, decision.field) or decision,
            object=f"the value {used}",
            explanation=f"The agent decided on {cite(meant)} but gave {attempt.label} {cite(used)}.",
            advice=f"Before sending {attempt.label}, compare its arguments with the values just decided on.",
            strength=0.8 if attempt.changes else 0.6,
            resolution=redone.quote(meant) if redone and not redone.failed else None,
            mark=attempt.quote_result()
            if attempt.changes and (attempt.effect != "write" or not redone)
            else None,
            values=(used,),
        )
        return


def _other_direction(attempt: Attempt, decision: Quote) -> Iterator[Finding]:
    """From and to, the wrong way round."""
    ends = {name_words(key)[:1]: str(value) for key, value in attempt.leaves}
    source = ends.get(("from",)) or ends.get(("source",))
    target = ends.get(("to",)) or ends.get(("destination",)) or ends.get(("target",))
    route = re.search(r"\bfrom\b(.*?)\b(?:to|into)\b(.*)", decision.text)
    if source and target and route and source != target and target in route[1] and source in route[2]:
        yield Finding.of(
            "intent.direction",
            "intra_step",
            attempt.quote(source),
            decision,
            object=f"the direction of {attempt.label}",
            explanation=f"The agent decided {cite(decision, 110)} but ran {attempt.label} the other way "
            "round.",
            advice=f"Before sending {attempt.label}, check which argument is the source and which the "
            "target.",
            strength=0.8,
            mark=attempt.quote_result() if attempt.changes else None,
        )


def _slip(attempt: Attempt, decision: Quote, meant: str, used: str) -> Finding:
    return Finding.of(
        "intent.value",
        "intra_step",
        attempt.quote(used),
        decision,
        object=f"the plan for {cite(meant)}",
        explanation=f"The agent decided on {cite(meant)} but ran {attempt.label} with {cite(used)}.",
        advice=f"Before sending {attempt.label}, compare it with what was just decided.",
        strength=0.75,
        mark=attempt.quote_result(),
    )


def _opposite(attempt: Attempt, decision: Quote) -> Iterator[Finding]:
    if attempt.failed or not attempt.may_act:
        return
    done = {*name_words(attempt.name), *(str(value).lower() for _, value in attempt.leaves)}
    said = lowered(_words_with(attempt))
    for pair in _OPPOSITES:
        for meant, used in (pair, pair[::-1]):
            contrary = used in done and meant not in done and not re.search(rf"\b{used}", said)
            if contrary and re.search(rf"\b{meant}\b", lowered(decision.text)):
                yield _slip(attempt, decision, meant, used)


def _other_object(context: Context, attempt: Attempt, decision: Quote) -> Iterator[Finding]:
    """Of things listed as "mug 1" and "bowl 2", the thought takes one and the action another."""
    previous = context.shared(previous_attempt).get(attempt.step)
    meant, used = _NUMBERED_THING.findall(decision.text), _NUMBERED_THING.findall(attempt.call.arguments)
    if attempt.failed or not (previous and len(meant) == 1 and used) or meant[0] in used:
        return
    listed = _NUMBERED_THING.findall(previous.result[:2000])[1:]
    if meant[0] in listed and used[0] in listed and used[0].split()[0] not in attempt.turn.thought:
        yield _slip(attempt, decision, meant[0], used[0])
