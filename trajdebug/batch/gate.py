"""The conditions under which a batch fails its user's CI."""

from collections.abc import Callable
from functools import partial

from trajdebug.diagnosis.records import STATE_MEANINGS, Diagnosis


def _has_error_in_state(state: str, diagnosis: Diagnosis) -> bool:
    return any(instance.state == state for instance in diagnosis.instances)


CONDITIONS: dict[str, Callable[[Diagnosis], bool]] = {
    "failed": lambda diagnosis: diagnosis.outcome == "failed",
    "critical": lambda diagnosis: diagnosis.critical is not None,
    "evidence": lambda diagnosis: diagnosis.critical is not None and diagnosis.critical.basis == "evidence",
    **{state: partial(_has_error_in_state, state) for state in STATE_MEANINGS},
}
