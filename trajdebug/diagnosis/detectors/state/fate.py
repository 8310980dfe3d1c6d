"""What became of each suspicion: was it put right, did it reach the outcome, or is it another's symptom?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from trajdebug.diagnosis.detectors.state.kinds import KINDS
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import POSSIBLE, Moment, Suspicion, quote
from trajdebug.diagnosis.detectors.state.troubles import Troubles
from trajdebug.diagnosis.findings import Finding
from trajdebug.ingest import Run
from trajdebug.text import one_line

_MISSHAPEN = ("state.schema", "state.wrong_type")
_NEVER_REPAIRS = ("state.rejected", *_MISSHAPEN)

_Marked = tuple[Suspicion, Moment | None]


def settle(ledger: Ledger, suspicions: list[Suspicion]) -> list[Finding]:
    causes: dict[str, Suspicion] = {}
    findings = []
    for suspicion, mark in _marked(Troubles(ledger), suspicions):
        cause = _cause(causes, suspicion)
        findings.append(_finding(ledger.run, suspicion, mark, cause))
        if mark:
            for term in suspicion.stakes:
                causes.setdefault(term, cause or suspicion)
    return findings


def _marked(troubles: Troubles, suspicions: list[Suspicion]) -> list[_Marked]:
    """The suspicions worth reporting, with their marks."""
    every = [(suspicion, troubles.mark(suspicion)) for suspicion in _without_repairs(suspicions)]
    kept = list(_distinct([(s, mark) for s, mark in every if mark or not s.needs_proof]))
    if not troubles.closing or any(mark and s.strength > POSSIBLE for s, mark in kept):
        return kept
    return _blame_standing(kept, troubles.closing)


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


def _blame_standing(kept: list[_Marked], closing: Moment) -> list[_Marked]:
    """Where the failure names no suspect, blame the errors that were acted on, else any that stand."""
    acted_on = any(_stands(s) and s.use and s.strength > POSSIBLE for s, _ in kept)
    blamed: list[_Marked] = []
    for suspicion, mark in kept:
        if mark or not _stands(suspicion) or (acted_on and not suspicion.use):
            blamed.append((suspicion, mark))
        elif suspicion.use:
            blamed.append((suspicion, suspicion.use))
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


def _finding(run: Run, suspicion: Suspicion, mark: Moment | None, cause: Suspicion | None) -> Finding:
    resolution = suspicion.repair or (None if mark else suspicion.end)
    return Finding.of(
        suspicion.detector,
        suspicion.kind,
        quote(run, suspicion.commitment),
        quote(run, suspicion.reference),
        object=_object(suspicion),
        explanation=suspicion.explanation,
        cause=KINDS[suspicion.detector.removeprefix("state.")],
        advice=suspicion.advice,
        strength=suspicion.strength,
        resolution=quote(run, resolution) if resolution else None,
        mark=quote(run, mark) if mark else None,
        caused_by=_object(cause) if cause else None,
    )


def _object(suspicion: Suspicion) -> str:
    """A key that is spoilt, mended and spoilt again has two errors, so the step is part of the name."""
    return f"{one_line(suspicion.object, 70)} (step {suspicion.step})"
