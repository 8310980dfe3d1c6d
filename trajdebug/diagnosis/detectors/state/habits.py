"""What this agent usually does, learned from the run itself. It stands in for knowledge of the domain."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import combinations
from typing import NamedTuple

from trajdebug.analysis.state.facts import Change, Fact
from trajdebug.analysis.state.replay import Path
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.ledger import Ledger

_ENOUGH = 2


class Habit(NamedTuple):
    """How often something held in the other cases like this one."""

    held: int
    cases: int

    @property
    def known(self) -> bool:
        return self.cases >= _ENOUGH

    @property
    def usual(self) -> bool:
        return self.known and self.held >= 0.65 * self.cases

    @property
    def rare(self) -> bool:
        return self.known and self.held <= 0.2 * self.cases


class Tally:
    """Counts, for each group of cases, how many have each trait. A case that is repeated counts once."""

    def __init__(self) -> None:
        self._cases: defaultdict[Hashable, dict[Hashable, set[Hashable]]] = defaultdict(dict)
        self._traits: Counter[tuple[Hashable, Hashable]] = Counter()

    def add(self, group: Hashable, case: Hashable, traits: Iterable[Hashable]) -> None:
        own = self._cases[group].setdefault(case, set())
        self._traits.update((group, trait) for trait in set(traits) - own)
        own.update(traits)

    def among_others(self, group: Hashable, case: Hashable, trait: Hashable) -> Habit:
        cases = self._cases.get(group, {})
        return Habit(
            self._traits[group, trait] - (trait in cases.get(case, ())), len(cases) - (case in cases)
        )


class Habits:
    """How the state answers each pattern of sentence or action."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._tally = Tally()
        self.slots_read: set[Path] = set()
        """The slots that some action takes an argument from."""
        rewrites = Counter(
            ledger.words.slot(change.fact.path) for change in ledger.changes if change.old and change.new
        )
        self.slots_changing = {slot for slot, times in rewrites.items() if times > 2}
        """The slots that the agent keeps up to date."""
        for event in ledger.events:
            if event.call and event.is_statement:
                self.slots_read |= self._slots_read(event)
            if event.is_sound:
                self._tally.add(event.scan.pattern, event.terms, self._traits(event))
                self._note_removals(event)

    def of(self, event: Event, *trait: Hashable) -> Habit:
        """How often the other events of this pattern have a trait, which is one of these:

        - ``"taken up", n``: the nth term is written to the state in time, or acted on
        - ``"held", n``: the state holds the nth term afterwards
        - ``"settles"``: the state comes to hold all the terms, tied together
        - ``"changes", slot`` and ``"writes", slot, label``: where the state answers it, and how
        - ``"written early by", steps``: how long before it is due the answer comes
        - ``"reads", slot`` and ``"linked", m, n``: where an action's arguments come from
        """
        return self._tally.among_others(event.scan.pattern, event.terms, trait)

    def of_changing(self, event: Event, fact: Fact) -> Habit:
        """How often events like this one are answered in the slot of this fact."""
        return self.of(event, "changes", self._ledger.words.slot(fact.path))

    def of_reading(self, action: Event, fact: Fact) -> Habit:
        """How often actions like this one take an argument from that slot."""
        return self.of(action, "reads", self._ledger.words.slot(fact.path))

    def of_removing(self, event: Event, fact: Fact, *, overwriting: bool = False) -> Habit:
        """How often events like this one end a fact in that slot, when there is one about their things."""
        group = event.scan.pattern, self._ledger.words.slot(fact.path)
        return self._tally.among_others(group, event.terms, overwriting)

    def is_yet_unseen(self, event: Event, step: int) -> bool:
        """Whether an event follows a step's patch: it is that step's result, and such are answered later."""
        late = self.of(event, "written early by", 0)
        return not event.call and event.step == step != event.due and late.usual

    def calls_for(self, change: Change) -> bool:
        """Whether some event of the step usually leads to the very label that a change writes."""
        words, fact = self._ledger.words, change.fact
        sources = self._ledger.sources(change.step, words.subjects(fact))
        return any(self.of(event, "writes", words.slot(fact.path), fact.value).usual for event in sources)

    def is_ignored(self, event: Event) -> bool:
        """Whether the agent passes over the other events of this pattern."""
        found = (self.of(event, "taken up", position) for position in range(len(event.terms)))
        return all(habit.known and habit.held <= 0.4 * habit.cases for habit in found)

    def _note_removals(self, event: Event) -> None:
        ledger, window = self._ledger, self._ledger.window(event)
        for term in ledger.words.things(event.terms):
            for fact in ledger.facts_about(term, event.step - 1):
                self._tally.add((event.scan.pattern, ledger.words.slot(fact.path)), event.terms, ())
            for change in ledger.touching(term, window[0], window[-1]):
                if change.old:
                    group = event.scan.pattern, ledger.words.slot(change.old.path)
                    self._tally.add(group, event.terms, [change.new is not None])

    def _traits(self, event: Event) -> set[Hashable]:
        ledger, window = self._ledger, self._ledger.window(event)
        traits: set[Hashable] = set()
        for position, term in enumerate(event.terms):
            if self.is_taken_up(event, term):
                traits.add(("taken up", position))
            if ledger.facts_about(term, window[-1]):
                traits.add(("held", position))
            for change in ledger.answers(event, term) if ledger.words.is_thing(term) else ():
                slot = ledger.words.slot(change.fact.path)
                traits |= {("written early by", window[-1] - change.step), ("changes", slot)}
                if change.new and ledger.words.is_label(change.new):
                    traits.add(("writes", slot, change.new.value))
        if self.is_settled(event, window[-1]) and not self.is_settled(event, event.step - 1):
            traits.add(("settles",))
        if event.call:
            traits |= {("reads", slot) for slot in self._slots_read(event)}
            for (first, one), (second, other) in combinations(enumerate(event.terms), 2):
                if ledger.link(one, other, event.step - 1):
                    traits.add(("linked", first, second))
        return traits

    def _slots_read(self, action: Event) -> set[Path]:
        """The slots whose facts an action repeats."""
        ledger, words = self._ledger, self._ledger.words
        facts = (
            fact for term in words.things(action.terms) for fact in ledger.facts_about(term, action.step - 1)
        )
        return {
            words.slot(fact.path) for fact in facts if (values := words.values(fact)) and action.names(values)
        }

    def is_taken_up(self, event: Event, term: str) -> bool:
        """Whether a term was written to the state in time, or acted on at once."""
        ledger = self._ledger
        if ledger.answers(event, term):
            return True
        if event.call or event.due is None:
            return False
        actions = (
            later for later in ledger.mentions(term, event.due, event.due) if later.call and not later.failed
        )
        return any(
            len(set(action.terms) & set(event.terms)) >= min(2, len(set(event.terms))) for action in actions
        )

    def is_settled(self, event: Event, after: int) -> bool:
        """Whether the state holds all that an event names, and ties it together."""
        ledger = self._ledger
        things = ledger.words.things(event.terms)
        if len(set(event.terms)) == 1:
            return bool(ledger.facts_about(event.terms[0], after))
        return bool(things) and all(
            any(ledger.link(term, thing, after) for thing in set(event.terms) - {term})
            for term in event.terms
        )

    def writing_step(self, event: Event) -> int:
        """The step that should have recorded an event: as many steps on as the agent usually takes."""
        window = self._ledger.window(event)
        return max(
            reversed(window), key=lambda step: self.of(event, "written early by", window[-1] - step).held
        )
