"""Claims and choices that go against what a tool said of a record."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit
from trajdebug.analysis.effects import name_words
from trajdebug.analysis.entities import MONEY_KEY, Entities, Entity
from trajdebug.analysis.numbers import is_derivable, numbers_in
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.values import extract_values, normal_number
from trajdebug.analysis.voices import agent_words, user_words
from trajdebug.analysis.words import NEGATED, NUMBER, is_statement, stem, to_number
from trajdebug.diagnosis.detectors.results import misreading
from trajdebug.diagnosis.findings import Finding

_STATUSES = (
    "pending|processed|shipped|delivered|cancell?ed|refunded|paid|unpaid|open|closed|active|inactive|expired"
    "|approved|rejected|declined|failed|completed|running|stopped|healthy|confirmed"
)
_STATES_STATUS = Cue(
    *(
        rf"""{verb} (?:still |already |currently )?(?:in )?[*"']{{0,3}}({_STATUSES})\b"""
        for verb in ("is", "was")
    )
)
_STATES_PRICE = Cue(
    *(rf"{verb}[*: ]{{1,5}}[$€£¥]({NUMBER})" for verb in ("costs?", "priced at", "price(?: is| of)?"))
)


def detect(context: Context) -> Iterator[Finding]:
    facts = context.shared(Entities)
    if not facts:
        return
    words = context.shared(agent_words)
    for hit in words.find(_STATES_STATUS):
        yield from _misstated_status(context, hit)
    for hit in words.find(_STATES_PRICE):
        yield from _misstated_price(context, hit)
    for attempt in context.shared(attempts):
        if attempt.changes and attempt.is_structured:
            yield from _unfit_choice(context, attempt)


def _subject(context: Context, hit: Hit) -> Entity | None:
    """The one record that a sentence speaks of."""
    named = [context.shared(Entities).before(value, hit.step) for value in extract_values(hit.quote.text)]
    records = [fact for fact in named if fact]
    return records[0] if len(records) == 1 and is_statement(hit.sentence) else None


def _misstated_status(context: Context, hit: Hit) -> Iterator[Finding]:
    fact = _subject(context, hit)
    key = fact and next((key for key in ("status", "state") if isinstance(fact.fields.get(key), str)), None)
    if fact is None or not key or not re.fullmatch(_STATUSES, status := fact.fields[key].lower()):
        return
    since = (a for a in context.shared(attempts) if fact.source.step < a.step <= hit.step and a.changes)
    if stem(status) not in hit.sentence and not any(fact.name in change.call.arguments for change in since):
        subject = f"the {key} of {fact.name}"
        yield misreading(context, "results.status", hit, fact.quote(key), fact.source, subject, "")


def _misstated_price(context: Context, hit: Hit) -> Iterator[Finding]:
    fact = _subject(context, hit)
    if fact is None:
        return
    prices = {key: v for key, v in fact.fields.items() if MONEY_KEY.search(key) and type(v) in (int, float)}
    stated = to_number(hit.match[1])
    if len(prices) == 1 and not is_derivable(stated, [*prices.values()]):
        others = [number for number in numbers_in(hit.sentence) if number != stated]
        if not is_derivable(stated, others):
            key, wrong = next(iter(prices)), normal_number(hit.match[1].rstrip(","))
            subject = f"the {key} of {fact.name}"
            yield misreading(context, "results.price", hit, fact.quote(key), fact.source, subject, wrong)


def _unfit_choice(context: Context, attempt: Attempt) -> Iterator[Finding]:
    """A record chosen although one of its flags says that it lacks what the user asked for."""
    for fact in context.shared(Entities).behind(attempt):
        for key in (key for key, value in fact.fields.items() if value is False):
            quality = " ".join(word for word in name_words(key) if word not in ("is", "has"))
            if len(quality) <= 4 or quality == "available":
                continue
            wish = context.shared(user_words).last_mention(quality, before=attempt.step)
            if wish is None or NEGATED.search(wish.sentence):
                continue
            yield Finding.of(
                "results.choice",
                "history",
                attempt.quote(fact.name),
                fact.quote(key),
                object=f"the need for {quality}",
                explanation=f"{attempt.label} chose {cite(fact.name)}, listed as not {cite(quality)}, "
                f"though the user had asked {wish.cite(100)}.",
                advice=f"Before {attempt.label}, check {key} in the chosen record against what the user "
                "asked for.",
                strength=0.75,
                mark=attempt.quote_result(),
            )
