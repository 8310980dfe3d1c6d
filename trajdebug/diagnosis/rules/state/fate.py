"""What became of each suspicion: was it put right, did it reach the outcome, or is it another's symptom?"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.quoting import quote_action, quote_span
from trajdebug.diagnosis.records import Quote, Trigger
from trajdebug.diagnosis.rules.state import cues
from trajdebug.diagnosis.rules.state.events import Event
from trajdebug.diagnosis.rules.state.ledger import Ledger
from trajdebug.diagnosis.rules.state.suspicion import CERTAIN, POSSIBLE, Suspicion
from trajdebug.text import one_line

_MISSHAPEN = ("state.schema", "state.wrong_type")
_NEVER_REPAIRS = ("state.rejected", *_MISSHAPEN)

_Marked = tuple[Suspicion, Quote | None]


class _Trouble(NamedTuple):
    step: int
    quote: Quote
    terms: frozenset[str]
    final: bool


class _Troubles:
    """The failures that the run never got over, by the things that they name."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._naming: defaultdict[str, list[_Trouble]] = defaultdict(list)
        self.closing: Quote | None = None
        """The words that show that the run failed; None where nothing does."""
        run = ledger.run
        if run.outcome == "passed":
            return
        for trouble in self._lasting():
            self.closing = trouble.quote if trouble.final else self.closing
            for term in trouble.terms:
                self._naming[term].append(trouble)
        if run.outcome == "failed":
            self.closing = self.closing or quote_action(run.steps[-1])

    def _lasting(self) -> Iterator[_Trouble]:
        run, words = self._ledger.run, self._ledger.words
        last = run.steps[-1]
        action: Event | None = None
        for event in self._ledger.events:
            final = event.step == last.step
            if event.call:
                action = event
            elif event.failed and action:
                if not self._is_retried(action):
                    named = words.things((*event.terms, *action.terms))
                    yield _Trouble(event.step, event.quote(run), named, final)
            elif self._is_bad_news(event) or (final and run.outcome == "failed" and event.due is None):
                yield _Trouble(event.step, event.quote(run), words.things(event.terms), final)
        if last.error:
            quote = quote_span(last.step, "error", last.error)
            yield _Trouble(last.step, quote, words.things(words.scan(last.error).terms), True)

    def _is_retried(self, action: Event) -> bool:
        """Whether the same action later works for the thing that this one was about."""
        assert action.call is not None
        later = self._ledger.mentions(self._subject(action), action.step + 1)
        return any(event.call and event.call.name == action.call.name and not event.failed for event in later)

    def _is_bad_news(self, event: Event) -> bool:
        """Whether it reports a failure about some thing, and no later action deals with that thing."""
        if not (subject := self._subject(event)) or not cues.FAILURE.search(event.text):
            return False
        return not any(
            later.call and not later.failed for later in self._ledger.mentions(subject, event.step + 1)
        )

    def _subject(self, event: Event) -> str:
        return next((term for term in event.terms if self._ledger.words.is_thing(term)), "")

    def mark(self, suspicion: Suspicion) -> Quote | None:
        """The failure that names most of what is at stake, while the error stood."""
        until = suspicion.repair.step if suspicion.repair else len(self._ledger.run.steps) + 1
        found = []
        for term in sorted(suspicion.stakes)[:50]:
            troubles = self._naming.get(term, [])
            start = bisect_left(troubles, suspicion.step, key=attrgetter("step"))
            found += [
                trouble
                for trouble in troubles[start : start + 20] + troubles[-1:]
                if suspicion.step <= trouble.step < until
            ]
        if suspicion.end and not suspicion.repair:
            key = self._ledger.rarest(suspicion.stakes)
            found = [t for t in found if t.final or t.step < suspicion.end.step or key in t.terms]
        best = max(found, key=lambda t: (len(t.terms & suspicion.stakes), t.final, -t.step), default=None)
        return best.quote if best else None


def settle(ledger: Ledger, suspicions: list[Suspicion]) -> list[Finding]:
    troubles = _Troubles(ledger)
    marked = [(suspicion, troubles.mark(suspicion)) for suspicion in _without_repairs(suspicions)]
    kept = list(_distinct([(s, mark) for s, mark in marked if mark or not s.needs_proof]))
    if troubles.closing and not any(mark and s.strength > POSSIBLE for s, mark in kept):
        if not any(_stands(s) and s.strength > POSSIBLE for s, _ in kept):
            kept = list(_distinct([(s, mark) for s, mark in marked if mark or not s.needs_proof or s.use]))
        kept = _blame_standing(kept, troubles.closing)
    causes: dict[str, Suspicion] = {}
    findings = []
    for suspicion, mark in kept:
        cause = _cause(causes, suspicion)
        findings.append(_finding(suspicion, mark, cause))
        if mark:
            for term in suspicion.stakes:
                causes.setdefault(term, cause or suspicion)
    return findings


def _without_repairs(suspicions: list[Suspicion]) -> Iterator[Suspicion]:
    """A patch that puts an error right is unprompted too, and must not count as a new one."""
    repairs: defaultdict[int, set[str]] = defaultdict(set)
    for suspicion in sorted(suspicions, key=attrgetter("step")):
        about = suspicion.stakes or {suspicion.object}
        if suspicion.detector in _NEVER_REPAIRS or repairs[suspicion.step].isdisjoint(about):
            if suspicion.repair:
                repairs[suspicion.repair.step] |= about
            yield suspicion


def _distinct(marked: list[_Marked]) -> Iterator[_Marked]:
    """One error often trips several detectors. At each step keep the one that matters, else the first."""

    def weight(pair: _Marked) -> tuple[bool, ...]:
        suspicion, mark = pair
        misshapen = suspicion.detector in _MISSHAPEN
        return (
            not misshapen,
            suspicion.strength <= POSSIBLE,
            not mark,
            not _stands(suspicion),
            not suspicion.use,
        )

    for _, same_step in groupby(marked, lambda pair: pair[0].step):
        covered: set[str] = set()
        for suspicion, mark in sorted(same_step, key=weight):
            about = {*suspicion.stakes, suspicion.detector}
            if covered.isdisjoint(about):
                yield suspicion, mark
            covered |= about


def _stands(suspicion: Suspicion) -> bool:
    """Whether an error can have mattered though no failure names it."""
    return not suspicion.repair and bool(suspicion.use or not (suspicion.aimless or suspicion.end))


def _blame_standing(kept: list[_Marked], closing: Quote) -> list[_Marked]:
    """Where the failure names no suspect, blame the errors that were acted on, else any that stand."""
    acted_on = any(_stands(s) and s.use and s.strength > POSSIBLE for s, _ in kept)
    blamed: list[_Marked] = []
    for suspicion, mark in kept:
        if mark or not _stands(suspicion) or (acted_on and not suspicion.use):
            blamed.append((suspicion, mark))
        elif suspicion.use or suspicion.strength == CERTAIN:
            blamed.append((suspicion, suspicion.use or closing))
        else:
            blamed.append((replace(suspicion, strength=min(suspicion.strength, POSSIBLE)), closing))
    return blamed


def _cause(causes: dict[str, Suspicion], suspicion: Suspicion) -> Suspicion | None:
    earlier = (causes[term] for term in suspicion.stakes if term in causes)
    standing = [
        cause
        for cause in earlier
        if cause.step < suspicion.step
        and cause.object != suspicion.object
        and cause.strength > POSSIBLE
        and (cause.repair is None or cause.repair.step >= suspicion.step)
    ]
    return min(standing, key=attrgetter("step"), default=None)


def _finding(suspicion: Suspicion, mark: Quote | None, cause: Suspicion | None) -> Finding:
    trigger = Trigger(
        step=suspicion.step,
        kind=suspicion.kind,
        commitment=suspicion.commitment,
        reference=suspicion.reference,
        detector=suspicion.detector,
        explanation=suspicion.explanation,
        advice=suspicion.advice,
        strength=suspicion.strength,
    )
    return Finding(
        trigger=trigger,
        object=_object(suspicion),
        resolution=suspicion.repair or (None if mark else suspicion.end),
        mark=mark,
        caused_by=_object(cause) if cause else None,
    )


def _object(suspicion: Suspicion) -> str:
    """A key that is spoilt, mended and spoilt again has two errors, so the step is part of the name."""
    return f"{one_line(suspicion.object, 70)} (step {suspicion.step})"
