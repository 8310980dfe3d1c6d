"""Follows a wrong number. A total that is worked out from a wrong one is wrong by as much."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations
from math import isclose

from trajdebug.diagnosis.rules.state.events import Event
from trajdebug.diagnosis.rules.state.ledger import Ledger
from trajdebug.diagnosis.rules.state.suspicion import Suspicion, quote_change
from trajdebug.state.facts import Change, Fact
from trajdebug.state.terms import is_number


def number_in(fact: Fact | None) -> float | None:
    if fact is None or fact.listed or isinstance(fact.value, str | bool) or abs(fact.value) > 1e30:
        return None
    return float(fact.value)


def numbers_in(events: Iterable[Event]) -> list[float]:
    return list(dict.fromkeys(float(term) for event in events for term in event.terms if is_number(term)))[:8]


def is_among(number: float, candidates: Iterable[float]) -> bool:
    """Signs are left out, since text gives them in words."""
    return any(isclose(abs(number), abs(candidate), abs_tol=0.006) for candidate in candidates)


def follows_by_arithmetic(change: Change, sources: list[Event]) -> bool:
    new, old = number_in(change.new), number_in(change.old) or 0
    if new is None:
        return False
    numbers = numbers_in(sources)
    combined = [result for a, b in permutations(numbers, 2) for result in (a * b, a + b, a - b)]
    amounts = [*numbers, sum(numbers), *combined]
    return is_among(new, amounts) or is_among(new - old, [1, *amounts])


def outcomes(old: float | None, events: Iterable[Event]) -> set[float]:
    """What a number may rightly become after some events: one that they state, or the old one moved by it."""
    return {result for n in numbers_in(events) for result in (n, (old or 0) + n, (old or 0) - n)}


def recount(ledger: Ledger, suspicion: Suspicion, fact: Fact, truths: set[float]) -> Suspicion:
    """Work out the suspicion's life from the later writes to its key. ``truths`` is what the key should hold."""
    run, subject = ledger.run, ledger.words.subjects(fact)[-1:]
    actions = [event for term in subject for event in ledger.mentions(term, suspicion.step + 1) if event.call]
    writes = [change for change in ledger.changes_to(fact.path, suspicion.step) if not change.fact.listed]
    held = next(
        (number_in(change.new) for change in writes if change.step == suspicion.step), number_in(fact)
    )
    truths = truths - {held}
    suspicion = replace(suspicion, repair=None, end=None)
    for item in sorted([*actions, *writes], key=lambda item: item.step):
        if item.step == suspicion.step:
            continue
        if isinstance(item, Event):
            given = numbers_in([item])
            if not item.failed and any(number in truths for number in given) and held not in given:
                return replace(suspicion, repair=item.quote(run))
            if held in given:
                suspicion = replace(suspicion, use=item.quote(run))
            continue
        new, amounts = number_in(item.new), numbers_in(ledger.sources(item.step, subject))
        if item.new is None:
            return replace(suspicion, end=quote_change(run, item))
        if new is not None and held is not None and is_among(new - held, amounts):
            truths = {truth + new - held for truth in truths}
        elif new is not None and any(is_among(new - truth, [0, *amounts]) for truth in truths):
            return replace(suspicion, repair=quote_change(run, item))
        elif new is not None and held is not None and is_among(new, amounts):
            return replace(suspicion, end=quote_change(run, item))
        held = new
    return suspicion
