"""Data that the agent assumes or makes up, and checks that it claims without a call."""

from collections.abc import Iterator

from trajdebug.analysis.calls import previous_attempt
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
    r"i(?:'ll| will| can|) (?:just |have to )?(?:assume|guess|make up|estimate it)\b",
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


def detect(context: Context) -> Iterator[Finding]:
    if context.shared(Coding).edits:
        return  # mocks and assumptions are the stuff of programming
    words = context.shared(agent_words)
    admitted = words.first_by_step(_ADMITS)
    for hit in admitted.values():
        if not NEGATED.search(hit.sentence.partition(hit.match[0])[0][-12:]):
            yield from _report(context, hit, admitted=True)
    if context.shared(reports):
        return  # tools are used out of the log's sight, so a look without a call proves nothing
    for step, hit in words.first_by_step(_CLAIMS_A_LOOK).items():
        if step not in admitted and _had_nothing_to_look_at(context, hit):
            yield from _report(context, hit, admitted=False)


def _had_nothing_to_look_at(context: Context, hit: Hit) -> bool:
    turn, previous = context.run.step(hit.step), context.shared(previous_attempt).get(hit.step)
    if turn.calls or turn.observation or NEGATED.search(hit.sentence) or "?" in hit.sentence:
        return False
    if CONDITIONAL.search(hit.sentence.replace("after", "")):
        return False
    return previous is None or previous.failed or previous.empty or len(new_values(context, hit.step)) >= 3


def _report(context: Context, hit: Hit, *, admitted: bool) -> Iterator[Finding]:
    previous = context.shared(previous_attempt).get(hit.step)
    lacked = previous if previous and (previous.failed or previous.empty) else None
    reference = lacked.complaint if lacked else quote_request(context, hit.sentence)
    if reference is None:
        return
    values = tuple(new_values(context, hit.step))
    stated = [value for value in values if value in extract_values(hit.quote.text)]
    turn = context.run.step(hit.step)
    # An assumption that led nowhere, or a plan to look with nothing reported yet, is no error.
    if not (lacked or values) and (admitted or UNREAL.search(hit.match[0])):
        return

    after = f"After {lacked.label} returned {cite(reference, 80)}, the" if lacked else "The"
    deed = (
        "assumed or made up what it lacked" if admitted else "spoke of a check that no call in the log made"
    )
    carried_on = not turn.calls and (values or lacked)
    yield Finding.of(
        "provenance.assumed" if admitted else "provenance.unchecked",
        "history" if lacked else "task",
        hit.quote,
        reference,
        object=f"the value {stated[0]}" if stated else f"what step {hit.step} took for granted",
        explanation=f"{after} agent {deed}: {hit.cite()}.",
        advice=(f"When {lacked.label} gives nothing usable, try another source or say so. " if lacked else "")
        + f"Report only what a tool returned, instead of {hit.cite(90)}.",
        strength=0.4 + 0.15 * bool(lacked) + 0.15 * bool(values) + 0.1 * admitted,
        mark=context.shared(last_words) if carried_on and (lacked or not admitted) else None,
        values=tuple(stated) or values,
    )
