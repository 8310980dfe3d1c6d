"""A patch that contradicts what was just seen or done, and an action that contradicts the state."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from trajdebug.analysis.state.facts import Change, Fact, number_in
from trajdebug.analysis.state.terms import is_number, normal
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habits, Tally
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.numbers import follows_by_arithmetic, outcomes, recount
from trajdebug.diagnosis.detectors.state.suspicion import (
    CERTAIN,
    LIKELY,
    Moment,
    Suspicion,
    describe,
    describe_event,
    key_of,
    name_of,
    origin,
    said,
)


class _Mismatch(NamedTuple):
    """An event that pairs ``anchor`` with ``right``, where the patch pairs it with ``wrong``."""

    event: Event
    anchor: str
    wrong: str
    right: str


def detect_patches(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    writes = [(change, change.new) for change in ledger.changes if change.new and change.step]
    openings = Counter((ledger.words.slot(new.path), new.value) for change, new in writes if not change.old)
    defaults = {
        key for key, times in openings.items() if times > 2 and not ledger.words.is_thing(normal(key[1]))
    }
    writes = [
        (change, new)
        for change, new in writes
        if change.old or (ledger.words.slot(new.path), new.value) not in defaults
    ]
    mismatches = [_mismatch(ledger, habits, change, new) for change, new in writes]
    routine = Tally()
    for (change, new), mismatch in zip(writes, mismatches, strict=True):
        routine.add(ledger.words.slot(new.path), change.step, ["differs"] if mismatch else [])
    for (change, new), mismatch in zip(writes, mismatches, strict=True):
        habit = routine.among_others(ledger.words.slot(new.path), change.step, "differs")
        if mismatch and (habit.held < 2 or habit.held <= 0.3 * habit.cases):
            suspicion = _wrong_patch(ledger, change, new, mismatch, habit.rare)
            if number_in(new) is not None and is_number(mismatch.wrong):
                suspicion = recount(
                    ledger, habits, suspicion, new, outcomes(number_in(change.old), [mismatch.event])
                )
            yield suspicion


def _mismatch(ledger: Ledger, habits: Habits, change: Change, new: Fact) -> _Mismatch | None:
    words = ledger.words
    terms = words.terms(new)
    if len(terms) > 3:
        return None
    sources = [event for event in ledger.sources(change.step, terms) if event.is_sound]
    if any(event.names(terms) for event in sources):
        return None
    for anchor, wrong in permutations(terms, 2):
        if not words.things((anchor, wrong)) or ledger.link(anchor, wrong, change.step - 1):
            continue
        for event in sources:
            if anchor not in event.terms or wrong in event.terms:
                continue
            rivals = [
                term for term in event.terms if words.kind(term) == words.kind(wrong) and term != anchor
            ]
            elsewhere = is_number(wrong) and habits.of_changing(event, new).rare
            if (
                not rivals
                or elsewhere
                or habits.is_ignored(event)
                or habits.is_yet_unseen(event, change.step)
            ):
                continue
            if ledger.link(anchor, rivals[-1], change.step) or follows_by_arithmetic(change, sources):
                continue
            return _Mismatch(event, anchor, wrong, rivals[-1])
    return None


def _correction(ledger: Ledger, change: Change, mismatch: _Mismatch) -> Moment | None:
    """Where the right pairing is written or acted on."""
    _, anchor, _, right = mismatch
    for later in ledger.touching(anchor, change.step + 1):
        if later.new and ledger.link(anchor, right, later.step):
            return later
    return (
        ledger.next_action(anchor, change.step, right, worked=True) if ledger.words.is_thing(right) else None
    )


def _wrong_patch(ledger: Ledger, change: Change, new: Fact, mismatch: _Mismatch, rare: bool) -> Suspicion:
    event, anchor, wrong, right = mismatch
    source = "its own action" if event.call else "the observation"
    return Suspicion(
        detector="state.wrong_patch",
        kind="intra_step" if event.call and event.step == change.step else "history",
        object=name_of(new),
        commitment=change,
        reference=event,
        explanation=f"The patch writes {describe(new)}, but {source} says {said(event.spelling(right))}: "
        f"{describe_event(event)}.",
        advice=f"Copy what goes into {key_of(new)} exactly from {source}.",
        strength=CERTAIN if rare else LIKELY,
        stakes=ledger.words.things((anchor, wrong, right)),
        repair=_correction(ledger, change, mismatch),
        end=ledger.end_of(new, change.step),
        use=ledger.next_action(anchor, change.step, wrong),
        needs_proof=not rare and is_number(wrong),
    )


def detect_actions(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    for action in ledger.events:
        if not action.call or not action.is_statement:
            continue
        for (first, anchor), (second, wrong) in permutations(enumerate(action.terms), 2):
            habit = habits.of(action, "linked", *sorted((first, second)))
            expected = habit.usual or (action.failed and not habit.rare and not is_number(wrong))
            if not expected or not ledger.words.is_thing(anchor):
                continue
            if any(wrong in event.terms and not event.failed for event in ledger.news(action, anchor)):
                continue
            rival = max(
                ledger.rivals(anchor, wrong, action.step - 1),
                key=lambda rival: habits.of_reading(action, rival[0]),
                default=None,
            )
            if rival and rival[1] not in action.terms:
                yield _wrong_action(ledger, action, anchor, wrong, rival, habit.usual)
                break


def _wrong_action(
    ledger: Ledger, action: Event, anchor: str, wrong: str, rival: tuple[Fact, str], usual: bool
) -> Suspicion:
    (fact, right), name = rival, action.tool
    retries = (retry for retry in ledger.retries(action, anchor) if action.failed or right in retry.terms)
    return Suspicion(
        detector="state.wrong_action",
        object=f"{name} of {action.spelling(anchor)}",
        commitment=action,
        reference=origin(ledger, fact, action.step),
        explanation=f"The action {describe_event(action)} uses {said(action.spelling(wrong))}, "
        f"but the state has {describe(fact)}.",
        advice=f"Take the arguments of {said(name)} from {said(fact.path[0])} in the state.",
        strength=CERTAIN if usual else LIKELY,
        stakes=ledger.words.things((anchor, wrong, right)),
        repair=next(retries, None),
        use=None if action.failed else action,
    )
