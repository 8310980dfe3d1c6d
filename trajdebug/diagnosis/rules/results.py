"""Claims that disagree with the tool result they came from."""

import operator
import re
from collections.abc import Iterator
from typing import Any

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.quoting import cite
from trajdebug.diagnosis.reading.attempts import Attempt, attempts, previous_attempt
from trajdebug.diagnosis.reading.coding import Coding
from trajdebug.diagnosis.reading.cues import Cue, Hit, Passage, Prose
from trajdebug.diagnosis.reading.ending import last_words
from trajdebug.diagnosis.reading.facts import Facts
from trajdebug.diagnosis.reading.numbers import is_derivable, numbers_in
from trajdebug.diagnosis.reading.voices import agent_words
from trajdebug.diagnosis.reading.words import COUNT, NUMBER, is_statement, stem, to_number
from trajdebug.diagnosis.records import Quote
from trajdebug.graph import name_words, normal_number

_LABELLED_NUMBER = re.compile(
    rf"""([A-Za-z][A-Za-z_ ]{{2,30}}|[一-鿿]{{2,6}})['"]? ?(?:[:=：]| is) ?['"$€£¥]?({NUMBER})(?![\w:/-])"""
)
_STATED_NUMBER = (
    rf"(?: \w+){{0,4}}?\W{{0,4}}(?:is|are|was|of|at|:|=|为|是)[\s*$€£¥]{{0,4}}({NUMBER})(?![\d:/%-])"
)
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
_SUM = re.compile(
    rf"(?<![\w.:,/)^-])((?:\$?{NUMBER} [-+*×x/] ){{1,12}}\$?{NUMBER}) = \**\$?({NUMBER})(?![\d%:]| [-+*×x/] )"
)
_OPERATIONS = {"+": operator.add, "-": operator.sub, "/": operator.truediv} | dict.fromkeys(
    "*×x", operator.mul
)
_SHORT_RESULT = 1500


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
                yield from _misread_numbers(context, prose, source)
                yield from _miscounts(context, prose, source)


def misreading(
    context: Context, detector: str, hit: Hit, reference: Quote, source: Attempt, subject: str, wrong: str
) -> Finding:
    """A claim against a result. Reading the same thing again puts it right; acting on it leaves a mark."""
    later = [attempt for attempt in context.shared(attempts) if attempt.step >= hit.step][:60]
    same = (
        again for again in later if (again.name, again.call.arguments) == (source.name, source.call.arguments)
    )
    reread = next(same, None)
    change = next((attempt for attempt in later if attempt.changes), None)
    acted = change if change and not (reread and reread.step < change.step) else None
    closing = not later or all(attempt.finishes for attempt in later)
    return Finding.of(
        detector,
        "history",
        hit.quote,
        reference,
        object=subject,
        explanation=f"The agent said {cite(hit.quote, 110)}, but {source.label} had returned {cite(reference, 90)}.",
        advice=f"Read {subject} from the result of {source.label} word for word before stating it or acting on it.",
        strength=0.8,
        resolution=reread.quote_result() if reread and not acted else None,
        mark=acted.quote() if acted else context.shared(last_words) if closing else None,
        values=(wrong,) if wrong else (),
    )


def _misread_numbers(context: Context, prose: Prose, source: Attempt) -> Iterator[Finding]:
    if len(source.result) > _SHORT_RESULT:
        return
    labelled: dict[str, list[re.Match[str]]] = {}
    for match in _LABELLED_NUMBER.finditer(source.result, source.output_start):
        words = [word for word in name_words(match[1]) if word not in ("usd", "eur", "the")] or [match[1]]
        labelled.setdefault(" ".join(words[-2:]), []).append(match)
    for label, matches in labelled.items():
        if len(matches) > 1 or label not in prose.text or label.endswith("id"):
            continue
        for claim in re.finditer(rf"(?<![a-z]){re.escape(label)}{_STATED_NUMBER}", prose.text):
            hit, stated = prose.hit(claim), to_number(claim[1])
            known = numbers_in(source.result) + numbers_in(context.run.task[:2000])
            wrong = normal_number(claim[1].rstrip(","))
            origin = context.graph.origins.get(wrong)
            if (
                stated in known
                or (origin and origin.supplied)
                or not is_statement(hit.sentence[: hit.end - hit.bounds[0]])
            ):
                continue
            if not is_derivable(stated, [number for number in numbers_in(hit.sentence) if number != stated]):
                reference = source.quote_result(*matches[0].span())
                yield misreading(context, "results.number", hit, reference, source, f"the {label}", wrong)
                break


def _miscounts(context: Context, prose: Prose, source: Attempt) -> Iterator[Finding]:
    parsed = context.shared(Facts).results.get(source)
    if not isinstance(parsed, dict):
        return
    for hit in prose.find(_COUNTED):
        for key, items in parsed.items():
            if type(items) not in (list, dict) or stem(hit.match[2]) != stem(key.rpartition("_")[2].lower()):
                continue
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
            subject = f"the answer of {source.label}"
            yield misreading(context, "results.empty", hit, source.quote_result(), source, subject, "")


def _wrong_arithmetic(context: Context) -> Iterator[Finding]:
    words = context.shared(agent_words)
    for passage in words.passages:
        if " = " in passage.text:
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
