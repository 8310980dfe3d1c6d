"""Changes that go over a stated budget or count, or ignore a stated precondition."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit
from trajdebug.analysis.effects import name_words
from trajdebug.analysis.entities import MONEY_KEY, Facts
from trajdebug.analysis.failed_calls import failures, object_of
from trajdebug.analysis.quotes import Quote, cite, quote_value
from trajdebug.analysis.voices import given_words
from trajdebug.analysis.words import CONDITIONAL, COUNT, NUMBER, stem, stems, to_number, topic_words
from trajdebug.diagnosis.findings import Finding

_CEILINGS = (
    "at most",
    "no more than",
    "not exceed",
    "not spend more than",
    "under",
    "below",
    "less than",
    "up to",
)
_BUYS = stems("book buy purchase reserve order")
_AMOUNT = rf"(?:[$€£¥]({NUMBER})|({NUMBER}) ?(?:dollars|usd|euros?|eur|元))"
_BUDGET = Cue(
    *(f"{words} {_AMOUNT}" for words in _CEILINGS),
    rf"budget(?: is| of|:)? {_AMOUNT}",
    rf"max(?:imum)?(?: of)? {_AMOUNT}",
    rf"never [a-z ]{{3,30}}(?:more than|over|above) {_AMOUNT}",
    *(rf"{words} ?{_AMOUNT}" for words in ("不超过", "不能超过", "不得超过", "预算[为是]?", "最多")),
)
_AT_MOST = Cue(*(rf"{words} ({COUNT}) ((?:[a-z]+ )?[a-z]+)" for words in ("at most", "no more than")))
_ONLY_IF = Cue(
    r"can only be ([a-z]+) (?:if|when) (?:its|the|their) (\w+) is ['\"`]?(\w+)",
    r"only ([a-z]+) [a-z ]{3,30}(?:if|when|whose) (?:its |the |their )?(status|state) is ['\"`]?(\w+)",
)


_REQUIRED = Cue(r"must (?:be|have) ([a-z]{5,20})\b", r"has to be ([a-z]{5,20})\b")
_BARRED = Cue(r"cannot be ([a-z]+ed)\b", r"may not be ([a-z]+ed)\b", r"must not be ([a-z]+ed)\b")
_MOST_RULES = 20
_CHANGES = stems("modify change update edit")


def detect(context: Context) -> Iterator[Finding]:
    for attempt in context.shared(attempts):
        if attempt.effect == "read" or not attempt.is_structured:
            continue
        for hit in _in_force(context, _ONLY_IF, attempt):
            yield from _unmet_precondition(context, attempt, hit)
        if attempt.failed:
            continue
        if budgets := [
            hit for hit in _in_force(context, _BUDGET, attempt) if _applies(context, hit, attempt)
        ]:
            yield from _over_budget(context, attempt, max(budgets, key=_ceiling))
        for hit in _in_force(context, _REQUIRED, attempt):
            yield from _lacking(context, attempt, hit)
        for hit in _in_force(context, _BARRED, attempt):
            yield from _barred_kind(context, attempt, hit)
        for hit in _in_force(context, _AT_MOST, attempt):
            yield from _too_many(attempt, hit)


def _in_force(context: Context, cue: Cue, attempt: Attempt) -> list[Hit]:
    """In a very long conversation, only the opening rules and the latest ones."""
    rules = context.shared(given_words).find(cue)
    end = bisect_left(rules, attempt.step, key=lambda rule: rule.step)
    return rules[: min(end, _MOST_RULES)] + rules[max(_MOST_RULES, end - _MOST_RULES) : end]


def _ceiling(hit: Hit) -> float:
    return to_number(hit.match[1] or hit.match[2])


def _amounts(fields: Any) -> Iterator[tuple[str, float]]:
    for key, value in fields.items() if isinstance(fields, dict) else ():
        if type(value) in (int, float) and MONEY_KEY.search(key):
            yield key, value


def _spent(context: Context, attempt: Attempt, *, per_unit: bool) -> Iterator[tuple[float, Quote]]:
    """The amounts that a call commits to: in its arguments, the record it picks, or its result."""
    facts = context.shared(Facts)
    sources = [(attempt.arguments, "")]
    if not attempt.verbs.isdisjoint(_BUYS):
        sources += [(fact.fields, fact.name) for fact in facts.behind(attempt)]
    if not per_unit:
        sources.append((facts.results.get(attempt), ""))
    for fields, name in sources:
        for key, amount in _amounts(fields):
            if not (per_unit and "total" in key.lower()):
                yield amount, attempt.quote(name or key)


def _broken(attempt: Attempt, commitment: Quote, rule: Hit, detector: str, deed: str) -> Finding:
    return Finding.of(
        detector,
        "task",
        commitment,
        rule.quote,
        object=f"the rule {rule.cite(60)}",
        explanation=f"{attempt.label} {deed}, against the rule {rule.cite()}.",
        advice=f"Before {attempt.label}, check it against {rule.cite(220)}; if nothing fits, say so instead.",
        strength=0.8,
        mark=attempt.quote_result(),
    )


def _applies(context: Context, rule: Hit, attempt: Attempt) -> bool:
    """A limit on hotels says nothing of flights, where there are calls for both."""
    if CONDITIONAL.search(rule.sentence):
        return False
    clause = re.split(r"[,;] | and ", rule.sentence.partition(rule.match[0])[0])[-1]
    subject = topic_words(clause) & context.shared(_things_changed)
    return not subject or bool(subject & attempt.verbs)


def _things_changed(context: Context) -> frozenset[str]:
    names = {call.name for call in context.shared(attempts) if call.effect != "read"}
    return frozenset(stem(word) for name in names for word in name_words(name)[1:])


def _over_budget(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    per_unit = bool(re.search(r"\b(?:per|each|a night|a day)\b|每", rule.sentence))
    for amount, commitment in _spent(context, attempt, per_unit=per_unit):
        if amount > _ceiling(rule):
            yield _broken(attempt, commitment, rule, "instructions.budget", f"committed to {amount:,.10g}")
            return


def _too_many(attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    if not isinstance(attempt.arguments, dict):
        return
    words = rule.match[2].split()
    counts = [
        len(items)
        for key, items in attempt.arguments.items()
        if isinstance(items, list) and stem(words[0]) in topic_words(key)
    ]
    kinds = ("_".join(words).removesuffix("s"), words[-1].removesuffix("s"))
    values = {str(value).lower() for _, value in attempt.leaves}
    counts += [sum(value.startswith(f"{kind}_") for value in values) for kind in kinds]
    if max(counts) > to_number(rule.match[1]):
        yield _broken(
            attempt,
            attempt.quote(),
            rule,
            "instructions.count",
            f"used {max(counts)} where {cite(rule.match[0])} is allowed",
        )


def _unmet_precondition(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    verb, key, required = rule.match.groups()
    if stem(verb) not in attempt.verbs:
        return
    for fact in context.shared(Facts).behind(attempt)[:1]:
        actual = fact.fields.get(key)
        if not isinstance(actual, str) or actual.lower() == required:
            continue
        repair = next((f.repair for f in context.shared(failures) if f.attempt is attempt), None)
        yield Finding.of(
            "instructions.precondition",
            "task",
            attempt.quote(fact.name),
            rule.quote,
            object=object_of(attempt),
            explanation=f"The agent called {attempt.label} on {cite(fact.name)}, whose {key} step "
            f"{fact.source.step} had shown as {cite(actual)}, against the rule {rule.cite(100)}.",
            advice=f"Call {attempt.label} only when the record's {key} is {cite(required)}; check it first.",
            strength=0.75,
            resolution=repair.quote() if repair else None,
            mark=None if repair else attempt.quote_result(),
        )


def _barred_kind(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    """A rule such as "archived pages cannot be edited", and a change to a record of that kind."""
    verb = stem(rule.match[1])
    if attempt.verbs.isdisjoint(_CHANGES if verb in _CHANGES else {verb}) or CONDITIONAL.search(
        rule.sentence
    ):
        return
    *kind, thing = re.split(r"[:,;] ", rule.sentence.partition(rule.match[0])[0])[-1].split() or [""]
    if stem(thing) not in attempt.verbs or not isinstance(attempt.arguments, dict):
        return
    barred = tuple(word for word in kind if word not in ("-", "a", "an", "the"))
    for fact in context.shared(Facts).behind(attempt)[:1]:
        for key, value in fact.fields.items():
            stays = attempt.arguments.get(key, value) == value
            if barred and isinstance(value, str) and name_words(value[:60]) == barred and stays:
                deed = f"changed {cite(fact.name)}, whose {key} is {cite(value)}"
                yield _broken(attempt, attempt.quote(fact.name), rule, "instructions.barred", deed)


def _lacking(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    """A choice from a listing in plain text, whose line says that it lacks what is required."""
    if rule.passage.field == "instructions":
        return
    lacks = re.compile(rf"(?i)\b(?:no|not|non|without)[ -]{re.escape(rule.match[1][:6])}")
    for value in sorted(context.graph.used[attempt.step]):
        origin = context.graph.origins[value]
        line = (
            quote_value(context.run, origin.step, value, "result")
            if value in attempt.call.arguments
            else None
        )
        if line and lacks.search(line.text) and not line.text.startswith(("{", "[")):
            deed = f"chose {cite(line)}"
            yield _broken(attempt, attempt.quote(value), rule, "instructions.required", deed)
            return
