"""The one rule for which of a run's answers stands."""

from collections.abc import Iterable
from typing import get_args

from trajdebug.diagnosis.records import Diagnosis, Grounds

_GROUNDS = get_args(Grounds)
# On equal grounds the later engine stands, since it started from what the earlier ones found.
_ENGINES = ("rules", "model", "replay")


def by_standing(diagnoses: Iterable[Diagnosis]) -> list[Diagnosis]:
    """A run's diagnoses, the one that stands first: that whose critical step has the strongest grounds."""
    # An answer that was given before a session grew knows nothing of its later requests.
    return sorted(diagnoses, key=lambda diagnosis: (-diagnosis.steps, _weakness(diagnosis)))


def _weakness(diagnosis: Diagnosis) -> tuple[int, int]:
    failure = diagnosis.failure
    if len(diagnosis.episodes) > 1 and diagnosis.outcome == "unknown":
        # It is the list of episodes that stands, and no one step speaks for that.
        grounds = _GROUNDS.index("conflict")
    elif diagnosis.critical:
        grounds = _GROUNDS.index(diagnosis.critical.grounds)
    elif diagnosis.outcome == "passed" or (failure and failure.kind == "infrastructure"):
        # This outweighs an answer that was given before it was known.
        grounds = _GROUNDS.index("correction")
    else:
        grounds = len(_GROUNDS)
    return grounds, -_ENGINES.index(diagnosis.engine) if diagnosis.engine in _ENGINES else 1
