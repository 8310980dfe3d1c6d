"""Data that the agent owns to making up, and checks that it speaks of but never made."""

from collections.abc import Iterator

from trajdebug.analysis.calls import attempts_by_step, previous_attempt
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.supplied import new_values
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words, quote_request, reports
from trajdebug.analysis.words import CONDITIONAL, NEGATED, UNREAL
from trajdebug.diagnosis.findings import Finding

_DATA = (
    r"(?:data\w*|values?|results?|numbers?|figures?|prices?|outputs?|list|content|text|transcript\w*|rate)"
)
_ADMITS = Cue(
    rf"simulated (?:\w+ ){{0,2}}{_DATA}",
    r"simulat(?:e|ing) (?:the|this|a|some)\b",
    rf"hypothetical(?:ly\b| (?:\w+ ){{0,2}}{_DATA})",
    rf"synthetic {_DATA}",
    rf"mock {_DATA}",
    rf"made-up {_DATA}",
    rf"placeholder {_DATA}",
    r"sample data\b",
    r"for (?:the sake of )?(?:demonstration|illustration|illustrative)",
    r"let(?:'s| us| me) (?:just )?(?:assume|suppose|guess|say)\b",
    r"i(?:'ll| will| can) (?:just |have to )?(?:assume|guess|make up|estimate it)\b",
    r"we(?:'ll| will| can|) (?:just )?assume\b",
    r"from (?:my )?memory\b",
    r"from my (?:own |general )?knowledge",
    r"based on (?:my|general|common) (?:general )?knowledge",
    r"i recall\b",
    "假设",
    "假定",
    "凭记忆",
    "估计是",
    "模拟数据",
)
_LOOKED = (
    r"(?:checked|verified|reviewed|accessed|visited|watched|examined|inspected|searched|located|listened)"
)
_CLAIMS_A_LOOK = Cue(
    rf"i(?: have|'ve) (?:\w+ly |now )?{_LOOKED}",
    rf"having (?:\w+ly )?{_LOOKED}",
    rf"manually {_LOOKED}",
    *(
        rf"{opening} (?:\w+ ){{0,4}}manually (?:verif|check|review|gather|inspect|analy[sz]|visit|access)"
        for opening in ("let's", "i will", "i'll", "after")
    ),
    r"i(?:'ll| will) [^.\n]{0,60} manually\b",
    r"upon (?:\w+ly )?(?:reviewing|visiting|watching|examining|checking|listening)",
    r"after (?:\w+ly )?(?:reviewing|visiting|watching|examining|checking|searching|listening)",
    r"i(?:'ll| will) (?:now )?(?:watch|listen to) the",
    r"cross-referenc\w+ with",
)


def assumed(context: Context) -> Iterator[Finding]:
    """Data that the agent says it assumes, simulates or recalls."""
    if context.shared(Coding).edits:
        return  # mocks and assumptions are the stuff of programming
    for hit in context.shared(agent_words).first_by_step(_ADMITS).values():
        if not NEGATED.search(hit.sentence.partition(hit.match[0])[0][-12:]):
            yield from _report(context, hit, admitted=True)


def unchecked(context: Context) -> Iterator[Finding]:
    """A check that the agent speaks of, though no call made it."""
    relayed = context.shared(reports)
    if relayed or context.shared(Coding).edits:
        return  # where tools are used out of the log's sight, a look without a call proves nothing
    words = context.shared(agent_words)
    admitted = words.first_by_step(_ADMITS)
    for step, hit in words.first_by_step(_CLAIMS_A_LOOK).items():
        if step not in admitted and _had_nothing_to_look_at(context, hit):
            yield from _report(context, hit, admitted=False)


def _had_nothing_to_look_at(context: Context, hit: Hit) -> bool:
    turn, previous = context.run.step(hit.step), context.shared(previous_attempt).get(hit.step)
    if turn.calls or turn.observation or NEGATED.search(hit.sentence) or "?" in hit.sentence:
        return False
    if CONDITIONAL.search(hit.sentence.replace("after", "")):
        return False
    return previous is None or previous.fruitless or len(new_values(context, hit.step)) >= 3


def _report(context: Context, hit: Hit, *, admitted: bool) -> Iterator[Finding]:
    previous = context.shared(previous_attempt).get(hit.step)
    lacked = previous if previous and previous.fruitless else None
    reference = lacked.complaint if lacked else quote_request(context, hit.sentence)
    if reference is None:
        return
    values = tuple(new_values(context, hit.step))
    origins = context.graph.origins
    named = sorted(extract_values(hit.quote.text) & origins.keys())
    stated = [value for value in named if origins[value].step == hit.step and not origins[value].supplied]
    turn = context.run.step(hit.step)
    nearby = (step for step in context.run.steps[hit.step - 1 : hit.step + 1] if step.actor == turn.actor)
    calls = (call for step in nearby for call in context.shared(attempts_by_step).get(step.step, ()))
    if not all(call.finishes or call.is_code for call in calls):
        return  # it goes on to look
    # An assumption that led nowhere, or a plan to look with nothing reported yet, is no error.
    if not (lacked or values or stated) and (admitted or UNREAL.search(hit.match[0])):
        return

    after = f"After {lacked.label} returned {cite(reference, 80)}, the" if lacked else "The"
    deed = (
        "assumed or made up what it lacked" if admitted else "spoke of a check that no call in the log made"
    )
    carried_on = not turn.calls and (lacked or (values and not admitted))
    computed_with = any(value in call.arguments and not call.error for value in stated for call in turn.calls)
    yield Finding.of(
        "provenance.assumed" if admitted else "provenance.unchecked",
        "history" if lacked else "task",
        hit.quote,
        reference,
        object=f"the value {stated[0]}" if stated else f"what step {hit.step} took for granted",
        explanation=f"{after} agent {deed}: {hit.cite()}.",
        cause="makes up data that it could not get" if admitted else "claims a check that it never made",
        advice="When a source gives nothing usable, try another or say so; never fill the gap yourself."
        if admitted
        else "Say that something was checked only after a tool call has returned it.",
        strength=0.4 + 0.15 * bool(lacked) + 0.15 * bool(values) + 0.1 * admitted,
        mark=context.shared(last_words) if carried_on or computed_with else None,
        values=tuple(stated) or values,
    )
