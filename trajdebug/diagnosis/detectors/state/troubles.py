"""The failures that a run never got over. An error reaches the outcome when one of them names it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from trajdebug.analysis.quotes import quote_action, quote_span
from trajdebug.diagnosis.detectors.state import cues
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import Moment, Suspicion

_NEAREST = 20
_MOST_STAKES = 50


class _Trouble(NamedTuple):
    moment: Moment
    terms: frozenset[str]
    final: bool

    @property
    def step(self) -> int:
        return self.moment.step


class Troubles:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._naming: defaultdict[str, list[_Trouble]] = defaultdict(list)
        self.closing: Moment | None = None
        """The words that show that the run failed; None where nothing does."""
        run = ledger.run
        if run.outcome == "passed":
            return
        for trouble in self._lasting():
            self.closing = trouble.moment if trouble.final else self.closing
            for term in trouble.terms:
                self._naming[term].append(trouble)
        if run.outcome == "failed":
            self.closing = self.closing or quote_action(run.steps[-1])

    def _lasting(self) -> Iterator[_Trouble]:
        ledger = self._ledger
        words, last = ledger.words, ledger.run.steps[-1]
        action: Event | None = None
        for event in ledger.events:
            final = event.step == last.step
            if event.call:
                action = event
            elif event.failed and action:
                if not any(ledger.retries(action, ledger.subject(action))):
                    named = words.things((*event.terms, *action.terms))
                    yield _Trouble(event, named, final)
            elif self._is_bad_news(event) or (final and ledger.run.outcome == "failed" and event.due is None):
                yield _Trouble(event, words.things(event.terms), final)
        if last.error:
            quote = quote_span(last.step, "error", last.error)
            yield _Trouble(quote, words.things(words.scan(last.error).terms), True)

    def _is_bad_news(self, event: Event) -> bool:
        """Whether it reports a failure about some thing, and no later action deals with that thing."""
        subject = self._ledger.subject(event)
        if not subject or not cues.FAILURE.search(event.text):
            return False
        return not self._ledger.next_action(subject, event.step, worked=True)

    def mark(self, suspicion: Suspicion) -> Moment | None:
        """The failure that names most of what is at stake, while the error stood."""
        until = suspicion.repair.step if suspicion.repair else len(self._ledger.run.steps) + 1
        found = []
        for term in sorted(suspicion.stakes)[:_MOST_STAKES]:
            troubles = self._naming.get(term, [])
            start = bisect_left(troubles, suspicion.step, key=attrgetter("step"))
            found += [
                trouble
                for trouble in troubles[start : start + _NEAREST] + troubles[-1:]
                if suspicion.step <= trouble.step < until
            ]
        if suspicion.end and not suspicion.repair:
            key = self._ledger.rarest(suspicion.stakes)
            found = [t for t in found if t.final or t.step < suspicion.end.step or key in t.terms]
        best = max(found, key=lambda t: (len(t.terms & suspicion.stakes), t.final, -t.step), default=None)
        return best.moment if best else None
