"""Gives the steps that the failure, or a passing run, leads back to their share of the confidence."""

from trajdebug.diagnosis.findings import PROOF
from trajdebug.diagnosis.records import Instance

_ANSWER_SHARE = 0.1
"""Where a wrong answer first appears is a fact, but the mistake is more often a step before or after it."""


def with_traces(confidences: list[tuple[int, float]], instances: list[Instance]) -> list[tuple[int, float]]:
    """Each trace, the strongest and then the earliest first, takes its strength's share of what is left."""
    traces = [trigger for instance in instances for trigger in instance.triggers if trigger.is_traced]
    shares: dict[int, float] = {}
    left = 1.0
    for trigger in sorted(traces, key=lambda trigger: (-trigger.strength, trigger.step)):
        if trigger.step not in shares:
            share = _ANSWER_SHARE if trigger.detector == "failure.answer" else trigger.strength
            shares[trigger.step] = left * share
            left -= left * share
    for step, confidence in confidences:
        # What the trace is sure of already counts the signs that the ranker sees.
        if shares.get(step, 0) < PROOF:
            shares[step] = shares.get(step, 0) + left * confidence
    return sorted(shares.items(), key=lambda pair: -pair[1])
