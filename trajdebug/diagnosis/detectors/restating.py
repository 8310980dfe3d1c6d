"""A figure, name or flag that changes between a tool's result and the agent's account of it."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from trajdebug.analysis.calls import Attempt, attempts_by_step
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Hit, Passage, Prose
from trajdebug.analysis.effects import name_words
from trajdebug.analysis.numbers import is_derivable, numbers_in
from trajdebug.analysis.values import normal_number
from trajdebug.analysis.voices import agent_words, user_words
from trajdebug.analysis.words import (
    CONDITIONAL,
    NEGATED,
    NUMBER,
    is_statement,
    stems,
    to_number,
    topic_words,
)
from trajdebug.diagnosis.detectors.results import misreading
from trajdebug.diagnosis.findings import Finding

_FIGURE = re.compile(rf"(?<![\w.:/#-]){NUMBER}(?![\w:/-]|\.\d)")
_NAMED_AFTER = re.compile(r"\b([a-z]{3,20} (?:by|in|to|at)) ((?:[A-Z][a-z]+)(?: [A-Z][a-z]+){0,3})")
_FLAG_OFF = re.compile(
    r"""['"]?\b(\w{2,30})['"]?: ?[Ff]alse|\b(?:is|are|was) not ([a-z]{5,20})\b"""
    r"""|: ?['"](?:un|in|not_)(locked|available|active|paid|healthy|verified|confirmed|valid)['"]"""
)
_BREAK = re.compile(r"[\n,;{}\[\]。，]|\. ")
_IDLE = stems("current currently still show shows says")
_SHORT_RESULT = 1500
_LONGEST_READ = 3000
_RECENT_RESULTS = 3


class Figure(NamedTuple):
    value: float
    label: frozenset[str]
    """The words just before it."""
    unit: frozenset[str]
    """The words just after it."""
    start: int
    end: int

    def describes_same(self, other: "Figure") -> bool:
        shared = len(self.label & other.label)
        # One word will do only if it is all that either says: a "refund amount" is not the "amount".
        whole_label = self.label == other.label and shared > 0 and not other.unit
        return whole_label or shared + len(self.unit & other.unit) >= 2


@lru_cache(maxsize=16)
def _figures(text: str) -> list[Figure]:
    figures = []
    for match in _FIGURE.finditer(text):
        before = _BREAK.split(text[max(0, match.start() - 40) : match.start()])[-1]
        after = _BREAK.split(text[match.end() : match.end() + 24])[0]
        label = topic_words(" ".join(before.replace("_", " ").split()[-4:])) - _IDLE
        unit = topic_words(" ".join(after.split()[:2]))
        value = to_number(match[0])
        figures.append(Figure(value, label, unit, match.start() - len(before), match.end() + len(after)))
    return figures


def detect(context: Context) -> Iterator[Finding]:
    if context.shared(Coding).edits:
        return
    by_step = context.shared(attempts_by_step)
    said: dict[int, list[Passage]] = {}
    for passage in context.shared(agent_words).passages:
        said.setdefault(passage.step, []).append(passage)
    recent: deque[Attempt] = deque(maxlen=_RECENT_RESULTS)
    for step in context.agent_steps:
        sources = [source for source in reversed(recent) if len(source.result) <= _SHORT_RESULT]
        for passage in said.get(step.step, ()) if sources else ():
            prose = Prose([passage._replace(text=passage.text[:_LONGEST_READ])])
            yield from _figures_changed(context, prose, sources, recent)
            yield from _names_changed(context, prose, sources)
            yield from _flags_flipped(context, prose, sources)
        recent.extend(call for call in by_step.get(step.step, ()) if call.output and not call.failed)


def _clause(hit: Hit) -> str:
    """The lower-case clause of a match: "so" and "and" start a new thought."""
    opening = hit.bounds[0]
    before, after = hit.sentence[: hit.start - opening], hit.sentence[hit.start - opening :]
    return re.split(r", (?:so|and|but) |，", before)[-1] + re.split(r",? (?:so|and|but) |，", after)[0]


def _figures_changed(
    context: Context, prose: Prose, sources: list[Attempt], recent: deque[Attempt]
) -> Iterator[Finding]:
    matches = list(_FIGURE.finditer(prose.text))
    if not matches:
        return
    shown = "\n".join(source.result for source in recent)
    fresh = [index for index, match in enumerate(matches) if _is_fresh(context, match[0], shown)]
    for index in fresh[:10]:
        stated, hit = _figures(prose.text)[index], prose.hit(matches[index])
        for source in sources:
            alike = [figure for figure in _figures(source.result) if stated.describes_same(figure)]
            alike.sort(key=lambda figure: -len(figure.label & stated.label))
            # Two figures under one label, such as seats and prices by class, leave open which was meant.
            ambiguous = len(alike) > 1 and alike[0].label & stated.label == alike[1].label & stated.label
            if alike and not ambiguous and _is_plain_claim(hit, stated, source):
                wrong = normal_number(hit.match[0].rstrip(","))

                reference = source.quote_result(alike[0].start, alike[0].end)
                yield misreading(context, "results.number", hit, reference, source, "each figure", wrong)
                return


def _is_fresh(context: Context, written: str, shown: str) -> bool:
    """Whether neither the latest results, an earlier one nor the user gave this number."""
    value = normal_number(written.rstrip(","))
    if origin := context.graph.origins.get(value):
        return not origin.supplied
    whole = re.compile(rf"{re.escape(value)}(?<![\d.].{{{len(value)}}})(?:\.0+)?(?!\d)")
    return not (whole.search(shown) or whole.search(context.shared(user_words).text[:20_000]))


def _is_plain_claim(hit: Hit, stated: Figure, source: Attempt) -> bool:
    clause = _clause(hit)
    if NEGATED.search(clause) or CONDITIONAL.search(clause) or hit.start == hit.bounds[0]:
        return False
    if re.search(
        r"\b(?:new|now|will be|would be|paid|remaining|left|total|difference|about|roughly|approximately"
        r"|step|option)\b",
        clause,
    ):
        return False
    operands = [number for number in numbers_in(hit.sentence) if number != stated.value]
    rounded = [
        figure.value
        for figure in _figures(source.result)
        if abs(figure.value - stated.value) < 1 <= stated.value
    ]
    return not is_derivable(stated.value, operands + rounded)


def _names_changed(context: Context, prose: Prose, sources: list[Attempt]) -> Iterator[Finding]:
    text = prose.passages[0].text
    for claim in _NAMED_AFTER.finditer(text):
        relation, name = claim.groups()
        if not relation.split()[0].endswith(("ed", "born", "built", "written")):
            continue
        if any(f"{relation} {name.split()[0]}" in source.result for source in sources):
            continue
        for source in sources:
            given = [match for match in _NAMED_AFTER.finditer(source.result) if match[1] == relation]
            hit = prose.hit(claim)
            if len(given) != 1 or not is_statement(_clause(hit)):
                continue
            reference = source.quote_around(*given[0].span())
            lead_in = topic_words(text[hit.bounds[0] : hit.start])
            if name not in reference.text and (not lead_in or lead_in & topic_words(reference.text)):
                yield misreading(
                    context, "results.name", hit, reference, source, f"what follows “{relation}”", name
                )
                return


@lru_cache(maxsize=16)
def _flags_off(result: str) -> list[re.Match[str]]:
    hinted = any(hint in result for hint in ("alse", "not", '"un', '"in', "'un", "'in"))
    return list(_FLAG_OFF.finditer(result)) if hinted else []


def _flags_flipped(context: Context, prose: Prose, sources: list[Attempt]) -> Iterator[Finding]:
    for position, source in enumerate(sources):
        for flag in _flags_off(source.result):
            written = flag[1] or flag[2] or flag[3]
            quality = " ".join(word for word in name_words(written) if word not in ("is", "has"))
            quality = quality if written.isascii() else written.lstrip("已是否")
            # A later result, or another entry of this one, may be what the agent speaks of.
            rivals = sum(other.result.count(written) for other in sources[: position + 1]) > 1
            changed = any(other.effect != "read" for other in sources[:position])
            if (
                len(quality.encode()) >= 4
                and not rivals
                and not changed
                and (hit := _affirms(prose, quality))
            ):
                reference = source.quote_around(*flag.span())
                yield misreading(
                    context, "results.flag", hit, reference, source, f"whether “{quality}” holds", ""
                )
                return


def _affirms(prose: Prose, quality: str) -> Hit | None:
    if f"un{quality}" in prose.text or "false" in prose.text:
        return None
    claims = re.finditer(
        rf"(?<![a-z_-]){re.escape(quality)}(?:e?s|e?d|ful)?(?![a-z_]|\W{{0,4}}:)", prose.text
    )
    return next((hit for hit in map(prose.hit, claims) if is_statement(_clause(hit))), None)
