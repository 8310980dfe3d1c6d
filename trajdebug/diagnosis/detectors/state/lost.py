"""A key overwritten or deleted, though nothing that happened called for it."""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum

from trajdebug.analysis.state.facts import Change, Fact, number_in
from trajdebug.analysis.state.terms import SLOT
from trajdebug.diagnosis.detectors.state import cues
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habits, Tally
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.numbers import follows_by_arithmetic, outcomes, recount
from trajdebug.diagnosis.detectors.state.suspicion import (
    CERTAIN,
    FAINT,
    LIKELY,
    POSSIBLE,
    Moment,
    Suspicion,
    describe,
    key_of,
    name_of,
    origin,
    said,
)


class _Warrant(IntEnum):
    """How far the events of a step account for the end of a fact."""

    NONE = 0
    DOUBTFUL = 1
    FULL = 2


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    removals = [
        (change, change.old, _warrant(ledger, habits, change, change.old))
        for change in ledger.changes
        if change.old
    ]
    # A queue that is trimmed, or a total that is worked out again, changes unprompted as a matter of course.
    routine = Tally()
    for change, old, warrant in removals:
        routine.add(ledger.words.slot(old.path), change.step, [warrant])
    for change, old, warrant in removals:
        if warrant is _Warrant.FULL:
            continue
        habit = routine.among_others(ledger.words.slot(old.path), change.step, _Warrant.NONE)
        is_routine = habit.held >= 2 and habit.held > 0.35 * habit.cases
        if is_routine and (change.new or old.listed or habit.usual):
            continue
        suspicion = _suspicion(ledger, change, old, CERTAIN if habit.rare else LIKELY, habit.known)
        if warrant is _Warrant.DOUBTFUL:
            lost = ledger.words.things(ledger.words.values(old)) or suspicion.stakes
            suspicion = replace(suspicion, strength=LIKELY, stakes=lost, needs_proof=True)
        yield _weighed(ledger, habits, suspicion, old)


def _warrant(ledger: Ledger, habits: Habits, change: Change, old: Fact) -> _Warrant:
    words = ledger.words
    things = words.things(words.values(old))
    if things and all(_is_rewritten(ledger, change.step, thing) for thing in things):
        return _Warrant.FULL  # moved to another key, or kept in the new value
    writer = ledger.writer(old, change.step)
    terms = set(words.things(words.terms(old)))
    if change.new and not any(map(str.isdigit, "".join(old.path))):
        terms |= set(words.values(change.new))  # a setting is replaced by naming the new value

    def is_origin(event: Event) -> bool:
        return writer is not None and event.step <= writer.step and event.names(words.terms(old))

    events = (
        event
        for event in ledger.sources(change.step, terms)
        if not is_origin(event) and not habits.is_yet_unseen(event, change.step)
    )
    return max((_warrant_from(ledger, habits, event, change, old) for event in events), default=_Warrant.NONE)


def _warrant_from(ledger: Ledger, habits: Habits, event: Event, change: Change, old: Fact) -> _Warrant:
    words = ledger.words
    things = words.things(words.values(old))
    habit = habits.of_removing(event, old, overwriting=change.new is not None)
    states_new = change.new is not None and event.names(words.values(change.new))
    if (habit.cases >= 3 and habit.held > 0.1 * habit.cases) or (states_new and not things):
        return _Warrant.FULL
    if habit.cases >= 3 and not event.failed:
        return _Warrant.NONE
    if number_in(old) is not None and number_in(change.new) is not None:
        return _Warrant.FULL if follows_by_arithmetic(change, [event]) else _Warrant.NONE
    if event.failed or cues.CHANGE.search(event.text) or cues.ENDING.search(event.text):
        return _Warrant.FULL
    if things - set(event.terms) and (change.new or old.listed):
        return _Warrant.DOUBTFUL  # it names the key, but not the value that is pushed out
    return _Warrant.FULL if event.call or change.new or habit.held else _Warrant.DOUBTFUL


def _is_rewritten(ledger: Ledger, step: int, thing: str) -> bool:
    changes = ledger.touching(thing, step, step)
    return any(change.new and thing in ledger.words.terms(change.new) for change in changes)


def _restoration(ledger: Ledger, step: int, old: Fact, anchor: str) -> Moment | None:
    """Where the fact comes back, or an action shows that the agent knew it all the same."""
    words = ledger.words
    if not anchor:
        return next((change for change in ledger.changes_to(old.path, step + 1) if change.new == old), None)
    for change in ledger.touching(anchor, step + 1):
        in_place = change.new and words.slot(change.new.path) == words.slot(old.path)
        if change.new == old or (in_place and _renews(ledger, step, change, old)):
            return change
    return ledger.next_action(anchor, step, *words.terms(old), worked=True)


def _renews(ledger: Ledger, step: int, change: Change, old: Fact) -> bool:
    """Whether a write gives the lost value a new key, or the lost key a value that an event states."""
    values = ledger.words.values(change.fact)
    if things := ledger.words.things(ledger.words.values(old)):
        return things.issubset(values)
    stated = any(event.names(values) for event in ledger.sources(change.step, ledger.words.subjects(old)))
    was_deleted = not any(earlier.new for earlier in ledger.changes_to(old.path, step, change.step - 1))
    return change.fact.path == old.path and (stated or was_deleted)


def _weighed(ledger: Ledger, habits: Habits, suspicion: Suspicion, old: Fact) -> Suspicion:
    """Take into account whether anything would have read the fact."""
    words = ledger.words
    slot, subjects = words.slot(old.path), words.subjects(old)
    if (number := number_in(old)) is not None:
        news = [event for event in ledger.sources(suspicion.step, subjects) if not event.call]
        suspicion = recount(ledger, habits, suspicion, old, {number, *outcomes(number, news)})
    if not subjects or slot[-1] == SLOT or len(slot) == 1:
        return suspicion
    actions = ledger.actions(subjects[-1], suspicion.step, worked=True)
    closing = next((action for action in actions if habits.of_removing(action, old).usual), None)
    if closing and not suspicion.repair and habits.of_reading(closing, old).rare:
        # Its record was closed in the usual way, by an action that has no use for this field.
        suspicion = replace(suspicion, end=closing, use=None)
    asked = any(ledger.next_mention(term, suspicion.step) for term in words.values(old))
    if slot not in habits.slots_read and slot not in habits.slots_changing and not asked:
        suspicion = replace(suspicion, strength=FAINT, use=None)
    return suspicion


def _suspicion(ledger: Ledger, change: Change, old: Fact, strength: float, habit_known: bool) -> Suspicion:
    words = ledger.words
    stakes = words.things(words.terms(old))
    anchor = ledger.rarest(words.things(words.values(old)) or stakes)
    need = ledger.next_mention(anchor, change.step)
    writer = ledger.writer(old, change.step)
    whence = f"step {writer.step} had written" if writer and writer.step else "was there from the start"
    if change.new:
        what = f"overwrites {describe(old)}, which {whence}, with {said(change.new.value)}"
        advice = f"Read {key_of(old)} before writing to it, and never replace a value that is still needed."
    elif old.listed:
        what = f"drops {said(old.value)}, which {whence}, from the list {key_of(old)}"
        advice = (
            f"A list is replaced whole: when writing {key_of(old)}, repeat every item that is still needed."
        )
    else:
        what = f"deletes {describe(old)}, which {whence}"
        advice = f"Delete {key_of(old)} only when an action or an observation shows that it no longer holds."
    reference = origin(ledger, old, change.step)
    return Suspicion(
        detector="state.overwritten" if change.new else "state.deleted",
        object=name_of(old),
        commitment=change,
        reference=need if need and reference.step == change.step else reference,
        explanation=f"The patch {what}, though nothing at this step called for that"
        + (f"; it comes up again at step {need.step}." if need else "."),
        advice=advice,
        strength=strength if stakes else POSSIBLE,
        stakes=stakes,
        # Ticking off a to-do list or rewriting a note looks the same, until the words are needed again.
        aimless=not habit_known and (old.listed or len(str(old.value).split()) > 4),
        repair=_restoration(ledger, change.step, old, anchor),
        use=need,
        needs_proof=not habit_known and change.new is not None and not words.things(words.values(old)),
    )
