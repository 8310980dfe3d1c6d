"""Claims that disagree with the tool result they came from."""

import operator
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from trajdebug.analysis.calls import Attempt, attempts, previous_attempt
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, Passage, Prose
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.entities import Entities
from trajdebug.analysis.quotes import Quote, cite
from trajdebug.analysis.values import extract_values, normal_number
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import COUNT, NUMBER, is_statement, stem, to_number, topic_words
from trajdebug.diagnosis.findings import Finding

_COUNTED = Cue(
    *(rf"{verb} \**({COUNT})\** ([a-z]{{3,20}})\b" for verb in ("there are", "found", "has", "have"))
)
_FOUND = Cue(
    r"results? (?:show|confirm|indicate)s? (?:that )?",
    r"i(?: have|'ve|) found\b",
    r"according to the (?:search|results?|output|query|database)",
    r"search (?:shows|confirms|returned|found)",
    "查询结果显示",
    "已找到",
)
_NUMBER_EQUALS = re.compile(r" = (?<=[\d,] = )")
_SUM = re.compile(
    rf"(?<![\w.:,/)^-])((?:\$?{NUMBER} [-+*×x/] ){{1,12}}\$?{NUMBER}) = \**\$?({NUMBER})(?![\d%:]| [-+*×x/] )"
)
_LOOK_AHEAD = 60
_OPERATIONS = {"+": operator.add, "-": operator.sub, "/": operator.truediv} | dict.fromkeys(
    "*×x", operator.mul
)


def detect(context: Context) -> Iterator[Finding]:
    yield from _wrong_arithmetic(context)
    if context.shared(Coding).edits:
        return
    previous = context.shared(previous_attempt)
    for passage in context.shared(agent_words).passages:
        source = previous.get(passage.step)
        if source and passage.step - source.step <= 2:
            prose = Prose([passage])
            yield from _nothing_taken_for_something(context, prose, source)
            if not source.failed:
                yield from _miscounts(context, prose, source)


def misreading(
    context: Context, detector: str, hit: Hit, reference: Quote, source: Attempt, subject: str, wrong: str
) -> Finding:
    """A claim against a result. Reading the same thing again puts it right; acting on it leaves a mark."""
    calls = context.shared(attempts)
    position = bisect_left(calls, hit.step, key=lambda call: call.step)
    later = calls[position : position + _LOOK_AHEAD]
    same = (
        call for call in later if (call.name, call.call.arguments) == (source.name, source.call.arguments)
    )
    reread = next(same, None)
    about = extract_values(f"{hit.quote.text} {source.call.arguments[:500]}")
    acted = next((call for call in later if _acts_on(call, hit.step, wrong, about)), None)
    if acted and reread and reread.step < acted.step:
        acted = None
    closing = all(call.finishes for call in later)
    return Finding.of(
        detector,
        "history",
        hit.quote,
        reference,
        object=f"the value {wrong}" if wrong else f"{subject} in step {source.step}",
        explanation=f"The agent said {hit.cite()}, but {source.label} had returned {cite(reference)}.",
        advice=f"Check {subject} in the result of {source.label} before stating it or acting on it.",
        strength=0.8,
        resolution=reread.quote_result() if reread and not acted else None,
        mark=acted.quote(wrong) if acted else context.shared(last_words) if closing else None,
        values=(wrong,) if wrong else (),
    )


def _acts_on(call: Attempt, claimed_at: int, wrong: str, about: set[str]) -> bool:
    """Whether a call uses the wrong value, or changes the thing that was misread."""
    arguments = call.call.arguments
    if wrong and re.search(rf"(?<![\w.]){re.escape(wrong)}(?!\w)", arguments):
        return True
    return call.effect != "read" and (call.step == claimed_at or any(value in arguments for value in about))


def _miscounts(context: Context, prose: Prose, source: Attempt) -> Iterator[Finding]:
    parsed = context.shared(Entities).results.get(source)
    if not isinstance(parsed, dict):
        return
    for hit in prose.find(_COUNTED):
        for key, items in parsed.items():
            if type(items) not in (list, dict) or stem(hit.match[2]) != stem(key.rpartition("_")[2].lower()):
                continue
            if not topic_words(key.replace("_", " ")) <= topic_words(hit.sentence):
                continue  # "saved passengers" are not the passengers
            claimed = to_number(hit.match[1])
            narrowed = claimed < len(items) and hit.rest.strip(" *")[:1] not in ("", ".", ":", ",")
            if claimed not in _counts(items) and not narrowed and is_statement(hit.sentence):
                start = max(source.result.find(f'"{key}"'), 0)
                reference = source.quote_result(start, len(source.result))
                yield misreading(context, "results.count", hit, reference, source, f"the number of {key}", "")


def _counts(items: Any) -> set[int]:
    """How many items there are in all, and how many have each flag set."""
    members = [item for item in (items.values() if type(items) is dict else items) if type(item) is dict]
    flags = {key for member in members for key, value in member.items() if value is True}
    return {len(items), *(sum(member.get(flag) is True for member in members) for flag in flags)}


def _nothing_taken_for_something(context: Context, prose: Prose, source: Attempt) -> Iterator[Finding]:
    only_call = len(source.turn.calls) == 1 and "think" not in source.verbs
    if (
        only_call
        and source.effect == "read"
        and (source.empty or (source.failed and len(source.result) < 300))
    ):
        earlier = context.shared(previous_attempt).get(source.step)
        if earlier and source.step - earlier.step == 1 and not (earlier.empty or earlier.failed):
            return  # it may be speaking of the result before
        hit = next((hit for hit in prose.find(_FOUND) if is_statement(hit.sentence)), None)
        if hit:
            subject = "whether there is anything"
            yield misreading(context, "results.empty", hit, source.quote_result(), source, subject, "")


def _wrong_arithmetic(context: Context) -> Iterator[Finding]:
    words = context.shared(agent_words)
    for passage in words.passages:
        if _NUMBER_EQUALS.search(passage.text):
            yield from _wrong_sums(passage)


def _wrong_sums(passage: Passage) -> Iterator[Finding]:
    prose = Prose([passage])
    for match in _SUM.finditer(prose.text):
        terms = match[1].replace("$", "").split()
        signs = set(terms[1::2])
        continues = prose.text[: match.start()].rstrip(" $")[-1:] in set("+-*×/")
        if continues or (len(signs) > 1 and not signs <= set("+-")) or "0" in terms[2::2]:
            continue
        total = to_number(terms[0])
        for sign, term in zip(terms[1::2], terms[2::2], strict=True):
            total = _OPERATIONS[sign](total, to_number(term) or 1e-12)
        precision = 10.0 ** -len(match[2].partition(".")[2])
        if abs(abs(total) - to_number(match[2])) >= precision:
            hit, wrong = prose.hit(match), normal_number(match[2].rstrip(","))
            yield Finding.of(
                "results.arithmetic",
                "intra_step",
                hit.quote,
                Quote(step=passage.step, text=passage.text[hit.start : hit.start + len(match[1])]),
                object=f"the value {wrong}",
                explanation=f"{cite(match[1])} comes to {normal_number(f'{total:.2f}')}, not {wrong}.",
                advice=f"Compute sums such as {cite(match[1], 60)} with a tool, not in the head.",
                strength=0.8,
                values=(wrong,),
            )
