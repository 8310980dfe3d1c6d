"""The one rule for which of a run's answers stands."""

from collections.abc import Iterable
from typing import get_args

from trajdebug.diagnosis.records import Diagnosis, Grounds

_GROUNDS = get_args(Grounds)
# On equal grounds the later engine stands, since it started from what the earlier ones found.
_ENGINES = ("rules", "model", "replay")


def by_standing(diagnoses: Iterable[Diagnosis]) -> list[Diagnosis]:
    """A run's diagnoses, the one that stands first: that whose critical step has the strongest grounds."""
    return sorted(diagnoses, key=_weakness)


def _weakness(diagnosis: Diagnosis) -> tuple[int, int]:
    failure = diagnosis.failure
    if diagnosis.critical:
        grounds = _GROUNDS.index(diagnosis.critical.grounds)
    elif diagnosis.outcome == "passed" or (failure and failure.kind == "infrastructure"):
        # This outweighs an answer that was given before it was known.
        grounds = _GROUNDS.index("correction")
    else:
        grounds = len(_GROUNDS)
    return grounds, -_ENGINES.index(diagnosis.engine) if diagnosis.engine in _ENGINES else 1
