"""Statuses and flags. Text seldom spells them as the state does, so only habit can say which is right."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from trajdebug.analysis.state.facts import Change, Fact, path_text
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.habits import Habits, Tally
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import (
    CERTAIN,
    LIKELY,
    Suspicion,
    describe,
    describe_event,
    key_of,
    name_of,
    origin,
    said,
)

_MOST_LABELS = 12


def detect_patches(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    """An event that sets another status than the events like it do."""
    usual = _Usual(ledger)
    writes = [
        (event, change, change.new)
        for event in ledger.events
        if event.is_sound
        for term in ledger.words.things(event.terms)
        for change in ledger.answers(event, term)
        if change.new and ledger.words.is_label(change.new) and not habits.is_yet_unseen(event, change.step)
    ]
    for event, _, new in writes:
        usual.add(event, new)
    for event, change, new in writes:
        found = usual.departure(event, new, least=2)
        if found and (
            len(ledger.sources(change.step, ledger.words.subjects(new))) == 1 or not habits.calls_for(change)
        ):
            yield _wrong_patch(ledger, event, change, *found)


def detect_actions(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    """An action on a thing whose status is not the one that the agent otherwise waits for."""
    usual = _Usual(ledger)
    cases = [
        (event, fact) for event in ledger.events if event.call for fact in _conditions(ledger, habits, event)
    ]
    for action, fact in cases:
        if not action.failed:
            usual.add(action, fact)
    for action, fact in cases:
        if found := usual.departure(action, fact, least=3):
            yield _wrong_action(ledger, action, fact, *found)


class _Usual:
    """The labels that go with each pattern of event, by slot."""

    def __init__(self, ledger: Ledger) -> None:
        self._words = ledger.words
        self._tally = Tally()
        self._labels: defaultdict[Hashable, dict[object, None]] = defaultdict(dict)

    def _group(self, event: Event, fact: Fact) -> Hashable:
        labels = tuple(term for term in event.terms if not (self._words.is_thing(term) or term[0].isdigit()))
        return event.scan.pattern, labels, self._words.slot(fact.path)

    def add(self, event: Event, fact: Fact) -> None:
        group = self._group(event, fact)
        self._tally.add(group, event, [fact.value])
        if len(self._labels[group]) < _MOST_LABELS:
            self._labels[group][fact.value] = None

    def departure(self, event: Event, fact: Fact, *, least: int) -> tuple[object, int] | None:
        """The label that nearly all other such events have, and how many do, if this one lacks it."""
        group = self._group(event, fact)
        for label in self._labels.get(group, ()):
            habit = self._tally.among_others(group, event, label)
            if (
                type(label) is type(fact.value)
                and label != fact.value
                and habit.held >= max(least, 0.8 * habit.cases)
            ):
                return label, habit.held
        return None


def _conditions(ledger: Ledger, habits: Habits, action: Event) -> Iterator[Fact]:
    """The labels of an action's things, but for those that news of the same step has just overtaken."""
    words = ledger.words
    for term in sorted(words.things(action.terms)) if action.is_statement else ():
        news = ledger.news(action, term)
        for fact in ledger.facts_about(term, action.step - 1):
            overtaken = any(habits.of_changing(event, fact).held for event in news)
            if words.is_label(fact) and term in words.subjects(fact) and not overtaken:
                yield fact


def _wrong_patch(ledger: Ledger, event: Event, change: Change, label: object, times: int) -> Suspicion:
    new = change.fact
    stakes = ledger.words.things(ledger.words.subjects(new))
    end, use = ledger.end_of(new, change.step), ledger.next_action(ledger.rarest(stakes), change.step)
    use = None if use and end and end.step < use.step else use
    return Suspicion(
        detector="state.wrong_patch",
        object=name_of(new),
        commitment=change,
        reference=event,
        explanation=f"The patch answers {describe_event(event)} by writing {describe(new)}; "
        f"in {times} like cases the agent writes {said(label)}.",
        advice=f"After {describe_event(event)}, set {key_of(new)} to {said(label)}.",
        strength=CERTAIN if times > 3 else LIKELY,
        stakes=stakes,
        repair=end if end and end.new and not use else None,
        end=end,
        use=use,
    )


def _wrong_action(ledger: Ledger, action: Event, fact: Fact, label: object, times: int) -> Suspicion:
    name, stakes = action.tool, ledger.words.things(ledger.words.subjects(fact))
    return Suspicion(
        detector="state.wrong_action",
        object=f"{name} against {path_text(fact.path)}",
        commitment=action,
        reference=origin(ledger, fact, action.step),
        explanation=f"The agent does {describe_event(action)} while its state has {describe(fact)}; "
        f"in {times} like cases it waits for {said(label)}.",
        advice=f"Before {said(name)}, check that {key_of(fact)} is {said(label)}.",
        strength=LIKELY,
        stakes=stakes,
        repair=next(ledger.retries(action, ledger.rarest(stakes)), None) if action.failed else None,
        use=None if action.failed else action,
        needs_proof=True,
    )
