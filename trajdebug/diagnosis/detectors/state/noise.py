"""Noise written into the state: a value taken from the kind of line that the agent otherwise passes over."""

from collections.abc import Iterator
from dataclasses import replace

from trajdebug.analysis.state.facts import Change, Fact, number_in
from trajdebug.diagnosis.detectors.state import cues
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.numbers import is_among, numbers_in, recount
from trajdebug.diagnosis.detectors.state.suspicion import LIKELY, Suspicion, describe, describe_event, name_of


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    for change in ledger.changes:
        if not (change.step and change.new):
            continue
        words = ledger.words
        terms = words.terms(change.new)
        sources = ledger.sources(change.step, words.things(terms) or terms)
        stated = [event for event in sources if _states(ledger, event, change)]
        whole = [event for event in stated if event.names(terms)] or stated
        if whole and all(_is_noise(habits, event, change.new) for event in whole):
            suspicion, old = _suspicion(ledger, habits, change, change.new, whole[0]), number_in(change.old)
            yield (
                suspicion
                if old is None
                else recount(ledger, habits, replace(suspicion, aimless=False), change.new, {old})
            )


def _states(ledger: Ledger, event: Event, change: Change) -> bool:
    """Whether an event gives the value that was written, or the amount by which it moved."""
    new, old = number_in(change.new), number_in(change.old)
    if new is not None and old is not None and is_among(new - old, numbers_in([event])):
        return True
    return event.names(ledger.words.values(change.fact))


def _is_noise(habits: Habits, event: Event, fact: Fact) -> bool:
    if event.call or event.failed:
        return False
    habit = habits.of_changing(event, fact)
    if habit.rare or (habit.cases > 2 and habit.held <= 0.34 * habit.cases):
        usual = (habits.of(event, "taken up", position).usual for position in range(len(event.terms)))
        return not any(usual) and (habit.cases > 4 or not cues.CHANGE.search(event.text))
    return bool(cues.NOISE.search(event.text))


def _suspicion(ledger: Ledger, habits: Habits, change: Change, new: Fact, event: Event) -> Suspicion:
    terms = ledger.words.terms(new)
    habit = habits.of_changing(event, new)
    usually = f"; it passes over {habit.cases - habit.held} like it" if habit.known else ""
    return Suspicion(
        detector="state.noise",
        object=name_of(new),
        commitment=change,
        reference=event,
        explanation=f"The patch writes {describe(new)} from a line that is no news about the task, "
        f"{describe_event(event)}{usually}.",
        advice=f"Keep lines such as {describe_event(event)} out of the state: write only what is needed.",
        strength=LIKELY,
        stakes=ledger.words.things(terms),
        end=ledger.end_of(new, change.step),
        use=ledger.next_action(ledger.rarest(terms), change.step, *terms),
        aimless=True,
    )
