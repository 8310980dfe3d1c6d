"""Merges the snippets of one mistake into a lesson, and lays a person's decisions over it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from trajdebug.memory.generalising import generalise_numbers, shape_of
from trajdebug.memory.records import LABELS, Lesson, Revision, Status

MOST_REQUESTS = 24
_RECURRENCE = 2
_SUSPECT_WEIGHT = 0.5
_LOWEST_SCORE = 0.2


def merge(key: str, parts: Sequence[Lesson], passed: Iterable[str], revision: Revision) -> Lesson | None:
    """One lesson from its parts, oldest first. None once neither a run nor a person stands behind it."""
    if not parts and "advice" not in revision.wording:
        return None
    best = _best_worded(key, parts) if parts else Lesson(id=key, advice="")
    runs = _unique(run for part in parts for run in part.runs)
    contradicted_by = _unique([*passed, *(run for part in parts for run in part.contradicted_by)])
    proven = len({run for part in parts for run in part.runs[: part.proven]})
    support = max(proven + _SUSPECT_WEIGHT * (len(runs) - proven), _SUSPECT_WEIGHT)
    support += revision.verdict == "approved"
    score = support / (support + len(contradicted_by) + 1)
    lesson = best.model_copy(
        update={
            "id": key,
            "requests": _unique(request for part in parts for request in part.requests)[:MOST_REQUESTS],
            "runs": _unique([*(run for part in parts for run in part.runs[: part.proven]), *runs]),
            "proven": proven,
            "contradicted_by": contradicted_by,
            "score": round(score, 3),
            "status": _status(len(runs), proven, score),
        }
    )
    return revise(lesson, revision)


def _best_worded(key: str, parts: Sequence[Lesson]) -> Lesson:
    """A person's words first, then proof, then the advice that most runs agree on, then the oldest."""
    agreeing = Counter(shape_of(part.advice) for part in parts)
    best = max(
        parts,
        key=lambda part: (
            bool(part.edited),
            part.id == key,
            part.proven > 0,
            agreeing[shape_of(part.advice)],
        ),
    )
    general = {
        field: generalise_numbers(getattr(best, field), (getattr(part, field) for part in parts))
        for field in LABELS
        if field not in best.edited
    }
    return best.model_copy(update=general)


def revise(lesson: Lesson, revision: Revision) -> Lesson:
    edited = _unique([*lesson.edited, *revision.wording])
    return lesson.model_copy(
        update={**revision.wording, "edited": edited, "status": revision.verdict or lesson.status}
    )


def _status(runs: int, proven: int, score: float) -> Status:
    """A lesson with no run behind it was written by a person, and needs no proof."""
    if not proven and 0 < runs < _RECURRENCE:
        return "unproven"
    return "contradicted" if score < _LOWEST_SCORE else "supported"


def _unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
