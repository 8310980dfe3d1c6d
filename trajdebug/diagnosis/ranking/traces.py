"""Gives the steps that the failure, or a passing run, leads back to their share of the confidence."""

from trajdebug.diagnosis.records import Instance

_MOST_CONFIDENT = 0.9
_ANSWER_SHARE = 0.1
"""Where a wrong answer first appears is a fact, but the mistake is more often a step before or after it."""


def with_traces(confidences: list[tuple[int, float]], instances: list[Instance]) -> list[tuple[int, float]]:
    """Each trace, the strongest and then the earliest first, takes its strength's share of what is left."""
    traces = [trigger for instance in instances for trigger in instance.triggers if trigger.is_traced]
    shares: dict[int, float] = {}
    left = 1.0
    for trigger in sorted(traces, key=lambda trigger: (-trigger.strength, trigger.step)):
        if trigger.step not in shares:
            shares[trigger.step] = left * (
                _ANSWER_SHARE if trigger.detector == "failure.answer" else trigger.strength
            )
            left -= shares[trigger.step]
    for step, confidence in confidences:
        shares[step] = shares.get(step, 0) + left * confidence
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return [(step, min(share, _MOST_CONFIDENT)) for step, share in ranked] if traces else confidences
