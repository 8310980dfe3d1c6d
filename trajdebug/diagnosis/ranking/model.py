"""The weights, and the scores and confidences that they give."""

import json
from collections.abc import Mapping
from functools import cache
from math import exp
from pathlib import Path

from trajdebug.analysis.context import Context
from trajdebug.diagnosis.ranking.errors import error_signals
from trajdebug.diagnosis.ranking.signals import MEANINGS, Signals
from trajdebug.diagnosis.ranking.turns import turn_signals
from trajdebug.diagnosis.records import Instance

Weights = Mapping[str, float]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
PRIOR: Weights = {name: meaning.prior for name, meaning in MEANINGS.items()}
_MOST_CONFIDENT = 0.95


@cache
def shipped_weights() -> Weights:
    return {**PRIOR, **json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["weights"]}


def step_signals(context: Context, instances: list[Instance]) -> dict[int, Signals]:
    """The non-zero signals of each step that can be blamed."""
    signals = turn_signals(context)
    for step, found in error_signals(instances).items():
        # The surer an error is, the less it matters what kind of turn holds it.
        doubt = 1 - min(1.0, max(0.0, found.get("evidence", 0) - 0.4) / 0.45)
        kept = {name: value * doubt for name, value in signals.get(step, {}).items()}
        signals[step] = kept | found | ({"looks_up": 0.0} if "evidence" in found else {})
    return {step: {n: v for n, v in signals[step].items() if v} for step in sorted(signals)}


def confidences(signals: Mapping[int, Signals], weights: Weights) -> list[tuple[int, float]]:
    """(step, chance that it is the critical one), best first; the earlier step wins a tie."""
    scores = {
        step: sum(weights[name] * value for name, value in held.items()) for step, held in signals.items()
    }
    best = max(scores.values(), default=0)
    odds = {step: exp(score - best) for step, score in scores.items()}
    total = sum(odds.values()) / _MOST_CONFIDENT
    return sorted(((step, share / total) for step, share in odds.items()), key=lambda pair: -pair[1])
