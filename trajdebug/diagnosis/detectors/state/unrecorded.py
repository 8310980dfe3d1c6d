"""News that never reached the state: an observation that was missed, or a belief that it made stale."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from trajdebug.analysis.state.facts import Fact, number_in, path_text
from trajdebug.analysis.state.terms import NUMBER, normal
from trajdebug.diagnosis.detectors.state import cues
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habit, Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.numbers import outcomes, recount
from trajdebug.diagnosis.detectors.state.rejected import is_refused
from trajdebug.diagnosis.detectors.state.suspicion import (
    CERTAIN,
    LIKELY,
    POSSIBLE,
    Moment,
    Suspicion,
    describe,
    describe_event,
    key_of,
    quote_turn,
    said,
)
from trajdebug.text import count


class _Gap(NamedTuple):
    """What the state lacks after an event."""

    missing: tuple[str, ...]
    belief: Fact | None
    strength: float
    habit: Habit | None = None


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    for event in ledger.events:
        if event.due is None or not event.is_statement or (event.call and event.failed):
            continue
        gaps = (find(ledger, habits, event) for find in (_broken_habit, _conflict, _novelty))
        if gap := next(filter(None, gaps), None):
            step = habits.writing_step(event)
            yield _worded(ledger, event, gap, _suspicion(ledger, habits, event, step, gap))


def _broken_habit(ledger: Ledger, habits: Habits, event: Event) -> _Gap | None:
    """The agent records other events of this pattern, but not this one."""
    after = ledger.window(event)[-1]
    skipped = {
        term: habit
        for position, term in enumerate(event.terms)
        if (habit := habits.of(event, "taken up", position)).usual
        and not habits.is_taken_up(event, term)
        and (ledger.facts_about(term, after) or not (event.call and habits.of(event, "held", position).rare))
    }
    if event.failed or not ledger.words.things(skipped):
        return None
    if habits.of(event, "settles").held and habits.is_settled(event, after):
        return None  # the state already is as such an event leaves it
    belief = _outdated(ledger, habits, event, after)
    if not belief and (len(event.terms) == 1 or not habits.of(event, "settles").held):
        belief = _held(ledger, habits, tuple(skipped), after, event)
    habit = max(skipped.values())
    strength = CERTAIN if habit.held > 3 else LIKELY
    return _Gap(tuple(skipped), belief, strength if habit.held >= 0.75 * habit.cases else POSSIBLE, habit)


def _held(ledger: Ledger, habits: Habits, terms: tuple[str, ...], after: int, event: Event) -> Fact | None:
    """Of the facts about the first thing that an event names, the one that it bears on most."""
    subject = ledger.subject(event)
    facts = ledger.facts_about(subject, after) if subject in terms else ()

    def bearing(fact: Fact) -> tuple[int, int]:
        shared = set(ledger.words.terms(fact)) & set(event.terms)
        return habits.of_changing(event, fact).held, len(shared)

    return max(facts, key=bearing, default=None)


def _outdated(ledger: Ledger, habits: Habits, event: Event, after: int) -> Fact | None:
    """A fact that gives one of the event's things another partner: of several, the one such events change."""
    anchors = (term for term in event.terms if ledger.words.is_thing(term))
    facts = (
        fact
        for anchor in anchors
        for term in _newest(ledger, event)
        for fact, _ in ledger.rivals(anchor, term, after)
    )
    return max(
        facts,
        key=lambda fact: (habits.of_changing(event, fact).held, normal(fact.path[-1]) in event.scan.pattern),
        default=None,
    )


def _newest(ledger: Ledger, event: Event) -> list[str]:
    """The last term of each kind: in "from A to B" it is B that holds now."""
    return list({ledger.words.kind(term): term for term in event.terms}.values())


def _conflict(ledger: Ledger, habits: Habits, event: Event) -> _Gap | None:
    """With no habit to go by, the words must say that something changed."""
    after = ledger.window(event)[-1]
    untouched = tuple(term for term in event.terms if not habits.is_taken_up(event, term))
    if event.call or not ledger.words.things(untouched):
        return None
    if denied := _denied(ledger, event, after):
        return _Gap(untouched, denied, LIKELY)
    ignored = habits.is_ignored(event)
    if event.failed and not cues.CHANGE.search(event.text):
        return None
    belief = _outdated(ledger, habits, event, after)
    if belief and ledger.words.things(ledger.words.terms(belief)) & set(untouched):
        names_field = normal(belief.path[-1]) in event.scan.pattern
        if cues.CHANGE.search(event.text) or (names_field and not ignored):
            return _Gap(untouched, belief, POSSIBLE if ignored else LIKELY)
        if not ignored and any(ledger.words.kind(term) != NUMBER for term in _newest(ledger, event)[1:]):
            return _Gap(untouched, belief, POSSIBLE)
    if (
        cues.ENDING.search(event.text)
        and not ignored
        and (held := _held(ledger, habits, untouched, after, event))
    ):
        return _Gap(untouched, held, LIKELY)
    return None


def _denied(ledger: Ledger, event: Event, after: int) -> Fact | None:
    """The fact that "A is not on B" denies, if the state still has it."""
    spans = event.scan.spans
    for at in range(len(spans) - 1):
        if cues.DENIAL.fullmatch(event.text, spans[at][1], spans[at + 1][0]):
            return ledger.link(event.terms[at], event.terms[at + 1], after)
    return None


def _novelty(ledger: Ledger, habits: Habits, event: Event) -> _Gap | None:
    """A first mention of a thing of a kind that the state keeps."""
    if event.call or event.failed:
        return None
    words, after = ledger.words, ledger.window(event)[-1]
    missing = tuple(
        term
        for position, term in enumerate(event.terms)
        if words.is_thing(term)
        and words.kind(term) in words.tracked_kinds
        and next(ledger.mentions(term)) is event
        and not (habits.is_taken_up(event, term) or ledger.facts_about(term, after))
        and not habits.of(event, "taken up", position).rare
    )
    return _Gap(missing, None, LIKELY) if missing else None


def _catching_up(ledger: Ledger, habits: Habits, event: Event, step: int, gap: _Gap) -> Moment | None:
    """Where the state learns what it missed, or the agent acts on it all the same."""
    belief = gap.belief
    believed = set(gap.missing).intersection(ledger.words.terms(belief) if belief else ())
    anchor = ledger.rarest(believed) or ledger.rarest(gap.missing)
    for change in ledger.touching(anchor, step + 1):
        if belief and belief in ledger.facts_about(anchor, change.step):
            continue
        if belief and not change.new and habits.of_removing(event, belief).rare:
            continue  # the belief went with its record, uncorrected
        if all(ledger.touches(change.step, term) for term in gap.missing):
            return change
    for action in () if belief else ledger.actions(anchor, step, worked=True):
        # To name one thing again proves little, unless that is how such a thing is dealt with.
        knows = len(gap.missing) > 1 or habits.of(action, "taken up", action.terms.index(anchor)).usual
        if knows and action.names(gap.missing):
            return action
    return None


def _suspicion(ledger: Ledger, habits: Habits, event: Event, step: int, gap: _Gap) -> Suspicion:
    """The suspicion with its life, but as yet without words, which depend on that life."""
    belief, repair = gap.belief, _catching_up(ledger, habits, event, step, gap)
    suspicion = Suspicion(
        detector="state.missed",
        object=f"record of {_name(ledger, event, gap)}",
        commitment=quote_turn(ledger.run, step),
        reference=event,
        explanation="",
        advice="",
        strength=gap.strength,
        stakes=ledger.words.things(gap.missing),
        repair=repair,
        end=ledger.end_of(belief, step) if belief else None,
        use=ledger.next_mention(ledger.rarest(gap.missing), step) if gap.habit else None,
        needs_proof=gap.habit is None and not (belief and repair and gap.strength == LIKELY),
    )
    if belief and (old := number_in(belief)) is not None and (truths := outcomes(old, [event])):
        return recount(ledger, habits, suspicion, belief, truths)
    return suspicion


def _name(ledger: Ledger, event: Event, gap: _Gap) -> str:
    return event.spelling(ledger.rarest(gap.missing))


def _worded(ledger: Ledger, event: Event, gap: _Gap, suspicion: Suspicion) -> Suspicion:
    news, repair = describe_event(event), suspicion.repair
    lag = (
        f"it recovers after {count(repair.step - suspicion.step, 'step')}" if repair else "it never recovers"
    )
    if is_refused(ledger.run.step(suspicion.step)):
        return replace(
            suspicion,
            detector="state.rejected",
            explanation=f"The patch was rejected and rolled back, so the state lacks {news}; {lag}.",
            advice=f"Correct a rejected patch and send all of it again, or news such as {news} is lost.",
        )
    if gap.belief and not event.call:
        return replace(
            suspicion,
            detector="state.stale",
            object=f"belief in {gap.belief.value} at {path_text(gap.belief.path)}",
            explanation=f"The state keeps {describe(gap.belief)} after the agent was told {news}; {lag}.",
            advice=f"When told something like {news}, update {key_of(gap.belief)} at once.",
        )
    usually = f", as it does in {gap.habit.held} of {gap.habit.cases} like cases" if gap.habit else ""
    did, what = ("does", "the effect of an action") if event.call else ("is told", "news")
    return replace(
        suspicion,
        explanation=f"The agent {did} {news} but does not write {said(_name(ledger, event, gap))} "
        f"into its state{usually}.",
        advice=f"Write {what} such as {news} into the state at once: later prompts will not show it.",
    )
