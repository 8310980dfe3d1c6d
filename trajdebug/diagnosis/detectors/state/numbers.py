"""Follows a wrong number. A total that is worked out from a wrong one is wrong by as much."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations
from math import isclose
from operator import attrgetter

from trajdebug.analysis.state.facts import Change, Fact, number_in
from trajdebug.analysis.state.terms import is_number
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import Suspicion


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


def recount(
    ledger: Ledger, habits: Habits, suspicion: Suspicion, fact: Fact, truths: set[float]
) -> Suspicion:
    """Work out a suspicion's life from the later writes to its key, which should hold one of ``truths``."""
    step, subject = suspicion.step, ledger.words.subjects(fact)[-1:]
    actions = [action for term in subject for action in ledger.actions(term, step)]
    writes = [change for change in ledger.changes_to(fact.path, step) if not change.fact.listed]
    held = number_in(writes.pop(0).new if writes and writes[0].step == step else fact)
    truths = truths - {held}
    suspicion = replace(suspicion, repair=None, end=None)
    later: list[Event | Change] = [*actions, *writes]
    for item in sorted(later, key=attrgetter("step")):
        if isinstance(item, Event):
            given = numbers_in([item])
            if not item.failed and held not in given and truths.intersection(given):
                return replace(suspicion, repair=item)
            if held in given or habits.of_reading(item, fact).usual:
                suspicion = replace(suspicion, use=item)
            continue
        new, amounts = number_in(item.new), numbers_in(ledger.sources(item.step, subject))
        if new is not None and held is not None and new not in truths and is_among(new - held, amounts):
            truths = {truth + new - held for truth in truths}  # a sound update carries the error along
        elif new is not None and any(is_among(new - truth, [0, *amounts]) for truth in truths):
            return replace(suspicion, repair=item)
        elif new is not None and held is None and is_among(new, amounts):
            truths = {truth + new for truth in truths}  # a lost total starts again from nothing
        elif item.new is None or (new is not None and is_among(new, amounts)):
            # The key is deleted, or set to a number that was stated.
            return replace(suspicion, end=item)
        held = held if new is None else new
    return suspicion
