"""Counts how often an engine is right, with intervals, beside what guessing would give."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import sqrt
from typing import NamedTuple

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.evaluation.labels import Example, Label
from trajdebug.ingest import Record

ALL = "all"
_Z95 = 1.96
_CALIBRATION_BINS = 5


class Scored(NamedTuple):
    """How one run was answered. A run with no answer keeps the defaults, and so is a miss."""

    label: Label
    steps: int = 0
    exact: bool = False
    among_three: bool = False
    within_one: bool = False
    right_actor: bool = False
    evidence: bool = False
    confidence: float | None = None
    survived: Mapping[str, bool] = {}
    input_tokens: int = 0
    output_tokens: int = 0


class Rate(Record):
    """So many hits out of so many runs."""

    hits: int
    of: int
    rate: float | None
    interval: tuple[float, float] | None
    """95% Wilson interval."""


class Score(Record):
    """The line that ``eval --json`` prints for a source."""

    source: str
    engine: str
    runs: int
    labelled: int
    exact: Rate
    among_three: Rate
    within_one: Rate
    right_actor: Rate
    best_constant: Rate
    """Naming, in each source, the one position that is right most often."""
    random: float | None
    survival: dict[str, Rate]
    """How many labelled steps are still in question after each stage."""
    calibration_error: float | None
    evidence_in_failed: Rate
    evidence_in_passed: Rate
    input_tokens: int
    output_tokens: int


def rate(hits: int, of: int) -> Rate:
    if not of:
        return Rate(hits=0, of=0, rate=None, interval=None)
    share, spread = hits / of, _Z95**2 / of
    centre = (share + spread / 2) / (1 + spread)
    margin = _Z95 * sqrt(share * (1 - share) / of + spread / (4 * of)) / (1 + spread)
    interval = (round(abs(centre - margin), 3), round(centre + margin, 3))
    return Rate(hits=hits, of=of, rate=round(share, 3), interval=interval)


def _share(outcomes: Iterable[bool]) -> Rate:
    listed = list(outcomes)
    return rate(sum(listed), len(listed))


def judge(example: Example, diagnosis: Diagnosis, survivors: Mapping[str, set[int]]) -> Scored:
    run, target, critical = example.run, example.target, diagnosis.critical
    hits = [example.is_exact(run.step(candidate.step)) for candidate in diagnosis.ranking[:3]]
    return Scored(
        example.label,
        steps=len(run.steps),
        exact=any(hits[:1]),
        among_three=any(hits),
        within_one=bool(critical and target and abs(critical.step - target.step) <= 1),
        right_actor=bool(critical and target and critical.actor == target.actor),
        evidence=bool(critical and critical.basis == "evidence"),
        confidence=critical.confidence if critical else None,
        survived={stage: bool(target and target.step in steps) for stage, steps in survivors.items()},
        input_tokens=diagnosis.spending.input_tokens if diagnosis.spending else 0,
        output_tokens=diagnosis.spending.output_tokens if diagnosis.spending else 0,
    )


def calibration_error(verdicts: Iterable[Scored]) -> float | None:
    """The mean gap between confidence and accuracy of the first choice, over five bins of equal size."""
    answers = [(verdict.confidence, verdict.exact) for verdict in verdicts if verdict.confidence is not None]
    if not answers:
        return None
    answers.sort(key=lambda answer: answer[0])
    gaps = [0.0] * _CALIBRATION_BINS
    for position, (confidence, exact) in enumerate(answers):
        gaps[position * _CALIBRATION_BINS // len(answers)] += confidence - exact
    return round(sum(map(abs, gaps)) / len(answers), 3)


def _best_constant(verdicts: list[Scored]) -> Rate:
    labels = (verdict.label for verdict in verdicts)
    votes = Counter(
        (label.source, label.step if label.message is None else label.message) for label in labels
    )
    best: Counter[str] = Counter()
    for (source, _), hits in votes.items():
        best[source] = max(best[source], hits)
    return rate(best.total(), len(verdicts))


def score(verdicts: list[Scored], source: str, engine: str) -> Score:
    labelled = [verdict for verdict in verdicts if verdict.label.names_step]
    stages = dict.fromkeys(stage for verdict in labelled for stage in verdict.survived)
    chances = [1 / verdict.steps if verdict.steps else 0 for verdict in labelled]
    return Score(
        source=source,
        engine=engine,
        runs=len(verdicts),
        labelled=len(labelled),
        exact=_share(verdict.exact for verdict in labelled),
        among_three=_share(verdict.among_three for verdict in labelled),
        within_one=_share(verdict.within_one for verdict in labelled),
        right_actor=_share(verdict.right_actor for verdict in labelled),
        best_constant=_best_constant(labelled),
        random=round(sum(chances) / len(chances), 3) if chances else None,
        survival={
            stage: _share(verdict.survived.get(stage, False) for verdict in labelled) for stage in stages
        },
        calibration_error=calibration_error(labelled),
        evidence_in_failed=_share(
            verdict.evidence for verdict in verdicts if verdict.label.outcome == "failed"
        ),
        evidence_in_passed=_share(
            verdict.evidence for verdict in verdicts if verdict.label.outcome == "passed"
        ),
        input_tokens=sum(verdict.input_tokens for verdict in verdicts),
        output_tokens=sum(verdict.output_tokens for verdict in verdicts),
    )


def scores(verdicts: list[Scored], engine: str) -> list[Score]:
    """A score for each source, then one for all of them."""
    sources = sorted({verdict.label.source for verdict in verdicts})
    each = [score([v for v in verdicts if v.label.source == source], source, engine) for source in sources]
    return [*each, score(verdicts, ALL, engine)]
