"""One pass over a run's state and events, indexed for the questions that the detectors ask."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter, itemgetter
from typing import TypeVar

from trajdebug.analysis.state.facts import Change, Fact, changes_of, number_in
from trajdebug.analysis.state.replay import Path
from trajdebug.analysis.state.terms import Vocabulary, normal
from trajdebug.diagnosis.detectors.state.events import Event, read_events
from trajdebug.ingest import Run, TrajdebugError

Dated = TypeVar("Dated", Change, Event)

# Keys that only echo what has just happened. They would make every event look recorded.
_BOOKKEEPING = re.compile(
    r"(?i)_?(?:(?:last|latest|prev(?:ious)?|recent)(?:_\w+|(?-i:[A-Z])\w*)?|steps?|turn|tick|t)"
)
# These two bounds keep the work linear when one term is all over the run.
_FACTS_A_TERM = 16
_LOOKAHEAD = 200


class Ledger:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.unchecked: TrajdebugError | None = None
        """Why one of the checks could not be made."""
        self.changes = [
            change for change in changes_of(run) if not _BOOKKEEPING.fullmatch(change.fact.path[0])
        ]
        self.words = Vocabulary(change.new for change in self.changes if change.new)
        self.events = read_events(run, self.words)
        self.changes_at: defaultdict[int, list[Change]] = defaultdict(list)
        self._touching: defaultdict[str, list[Change]] = defaultdict(list)
        self._at_path: defaultdict[Path, list[Change]] = defaultdict(list)
        self._touched: defaultdict[int, set[str]] = defaultdict(set)
        self._versions: defaultdict[str, list[tuple[int, tuple[Fact, ...]]]] = defaultdict(list)
        self._mentions: defaultdict[str, list[Event]] = defaultdict(list)
        self._sources: defaultdict[tuple[int, str], list[Event]] = defaultdict(list)
        self._writes: defaultdict[Fact, list[Change]] = defaultdict(list)
        self._answers: dict[tuple[Event, str], list[Change]] = {}
        self._best_fits: dict[Change, int] = {}
        self._index_changes()
        self._index_events()

    def _index_changes(self) -> None:
        held: defaultdict[str, dict[Fact, None]] = defaultdict(dict)
        for step, changes in groupby(self.changes, attrgetter("step")):
            for change in changes:
                self.changes_at[step].append(change)
                self._at_path[change.fact.path].append(change)
                for term in self.terms(change):
                    self._touching[term].append(change)
                    self._touched[step].add(term)
                if change.old:
                    for term in self.words.terms(change.old):
                        held[term].pop(change.old, None)
                if change.new:
                    self._writes[change.new].append(change)
                    for term in self.words.terms(change.new):
                        held[term][change.new] = None
            for term in self._touched[step]:
                self._versions[term].append((step, tuple(islice(reversed(held[term]), _FACTS_A_TERM))))

    def _index_events(self) -> None:
        for event in self.events:
            for term in dict.fromkeys(event.terms):
                self._mentions[term].append(event)
                for step in self.window(event, retries=True):
                    self._sources[step, term].append(event)

    def window(self, event: Event, *, retries: bool = False) -> range:
        """The steps whose patches can answer an event. With ``retries``, also the one after a rollback."""
        last = min(event.due or event.step, event.step + 8)
        change = self.run.step(last).state
        return range(event.step, last + 1 + bool(retries and change and change.rejected))

    def terms(self, change: Change) -> tuple[str, ...]:
        facts = (fact for fact in (change.old, change.new) if fact)
        return tuple(dict.fromkeys(term for fact in facts for term in self.words.terms(fact)))

    def touches(self, step: int, term: str) -> bool:
        return term in self._touched.get(step, ())

    def answers(self, event: Event, term: str) -> list[Change]:
        """The changes to a term that record an action, or that no other sentence accounts for better."""
        if (event, term) not in self._answers:
            window = self.window(event)
            changes = islice(self.touching(term, window[0], window[-1]), _FACTS_A_TERM)
            self._answers[event, term] = [
                change
                for change in changes
                if event.call or self._fit(event, change) >= self._best_fit(change)
            ]
        return self._answers[event, term]

    def _fit(self, event: Event, change: Change) -> int:
        terms = set(self.terms(change))
        new, old = number_in(change.new), number_in(change.old)
        if new is not None and old is not None:
            terms = {*self.words.terms(change.fact), normal(round(abs(new - old), 6))}
        return len(terms.intersection(event.terms))

    def _best_fit(self, change: Change) -> int:
        if change not in self._best_fits:
            rivals = self.sources(change.step, self.words.things(self.terms(change)))
            fits = (self._fit(event, change) for event in rivals if event.is_sound and not event.call)
            self._best_fits[change] = max(fits, default=0)
        return self._best_fits[change]

    def touching(self, term: str, first: int, last: int | None = None) -> Iterator[Change]:
        """The changes that involve a term, from one step on."""
        return _between(self._touching.get(term, []), first, last)

    def changes_to(self, path: Path, first: int, last: int | None = None) -> Iterator[Change]:
        return _between(self._at_path.get(path, []), first, last)

    def mentions(self, term: str, first: int = 0, last: int | None = None) -> Iterator[Event]:
        return _between(self._mentions.get(term, []), first, last)

    def next_mention(self, term: str, after: int) -> Event | None:
        return next(self.mentions(term, after + 1), None)

    def actions(self, term: str, after: int, *, worked: bool = False) -> Iterator[Event]:
        """The actions on a term after a step; with ``worked``, only those that did not fail."""
        later = self.mentions(term, after + 1)
        return (event for event in later if event.call and not (worked and event.failed))

    def next_action(self, term: str, after: int, *also: str, worked: bool = False) -> Event | None:
        """The first of them that ``also`` names these terms."""
        return next(
            (action for action in self.actions(term, after, worked=worked) if action.names(also)), None
        )

    def retries(self, action: Event, term: str) -> Iterator[Event]:
        """The later calls of the same tool on a term that worked."""
        return (later for later in self.actions(term, action.step, worked=True) if later.tool == action.tool)

    def sources(self, step: int, terms: Iterable[str]) -> list[Event]:
        """The events that a step's patch can be answering, and that name any of these terms."""
        named = (self._sources.get((step, term), [])[:_FACTS_A_TERM] for term in terms)
        return list(dict.fromkeys(chain.from_iterable(named)))

    def news(self, action: Event, term: str) -> list[Event]:
        """What the agent was shown of a term just before it acted."""
        return [
            event
            for event in self.sources(action.step, [term])
            if not event.call and event.due == action.step
        ]

    def facts_about(self, term: str, after: int) -> tuple[Fact, ...]:
        """The facts that hold a term after a step."""
        versions = self._versions.get(term, [])
        at = bisect_right(versions, after, key=itemgetter(0))
        return versions[at - 1][1] if at else ()

    def link(self, one: str, other: str, after: int) -> Fact | None:
        """The fact that ties two terms together after a step."""
        facts = (*self.facts_about(one, after), *self.facts_about(other, after))
        return next((fact for fact in facts if {one, other} <= set(self.words.terms(fact))), None)

    def rivals(self, anchor: str, term: str, after: int) -> list[tuple[Fact, str]]:
        """What the state ties to ``anchor`` in the place of ``term``: other terms of that kind."""
        kind = self.words.kind(term)
        if self.words.kind(anchor) == kind or self.link(anchor, term, after):
            return []
        facts = self.facts_about(anchor, after)
        return [
            (fact, other)
            for fact in facts
            for other in self.words.terms(fact)
            if self.words.kind(other) == kind
        ]

    def writer(self, fact: Fact, before: int) -> Change | None:
        """The change that last wrote a fact before a step."""
        writes = self._writes.get(fact, [])
        at = bisect_left(writes, before, key=attrgetter("step"))
        return writes[at - 1] if at else None

    def end_of(self, fact: Fact, after: int) -> Change | None:
        """The change that next removes or overwrites a fact."""
        terms = self.words.terms(fact)
        later = (
            self.touching(terms[-1], after + 1)
            if fact.listed and terms
            else self.changes_to(fact.path, after + 1)
        )
        return next((change for change in later if change.old == fact), None)

    def subject(self, event: Event) -> str:
        """The first thing that an event names."""
        return next(filter(self.words.is_thing, event.terms), "")

    def rarest(self, terms: Iterable[str]) -> str:
        """The thing that the run names least, and so the surest sign that two steps are about the same."""
        things = sorted(self.words.things(terms))
        return min(things, key=lambda term: len(self._mentions.get(term, ())), default="")


def _between(items: Sequence[Dated], first: int, last: int | None) -> Iterator[Dated]:
    start = bisect_left(items, first, key=attrgetter("step"))
    for index in range(start, min(len(items), start + _LOOKAHEAD)):
        if last is not None and items[index].step > last:
            return
        yield items[index]
