"""Says what a few trials show, and no more."""

from math import comb
from typing import Literal

from trajdebug.evaluation.scores import Rate

Effect = Literal["better", "worse", "unclear"]

_CHANCE = 0.05


def is_higher(first: Rate, second: Rate) -> bool:
    """Fisher's exact test, one-sided at 5%."""
    hits = first.hits + second.hits
    tables = (comb(first.of, k) * comb(second.of, hits - k) for k in range(first.hits, hits + 1))
    return sum(tables) / comb(first.of + second.of, hits) <= _CHANCE


def effect(good: Rate, bad: Rate) -> Effect:
    """``better`` when the first rate is clearly the higher one."""
    return "better" if is_higher(good, bad) else "worse" if is_higher(bad, good) else "unclear"


def describe(rate: Rate) -> str:
    if not rate.interval:
        return "0 of 0"
    return f"{rate.hits} of {rate.of} (95% interval {rate.interval[0]:.0%} to {rate.interval[1]:.0%})"
