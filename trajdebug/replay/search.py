"""A bisection that allows for luck: where to resume next, and when the trials have shown enough.

A run either has one step after which the chance of success falls, or the same chance throughout.
Both chances are unknown. Each trial goes where its outcome should tell the most.
"""

from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from trajdebug.evaluation.scores import Rate, rate
from trajdebug.replay.statistics import is_higher

Array = NDArray[np.float64]

_CHANCES = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98])
_LEAST_FALL = 0.29
_BEFORE, _AFTER = np.array([(a, b) for a in _CHANCES for b in _CHANCES if a - b >= _LEAST_FALL]).T
_NO_FALL = 0.3
"""The belief, before any trial, that no step makes a difference."""
_SURE = 0.97


class Search:
    """``points`` are the steps to resume from, in order; the last lies after the agent's last step.

    ``ranking`` gives confidences by step. It steers the trials, but has no say in the verdict.
    """

    def __init__(self, points: Sequence[int], ranking: Mapping[int, float]) -> None:
        self.points = list(points)
        self._tally = np.zeros((len(points), 2))
        self._even = np.full(len(points) - 1, 1 / (len(points) - 1))
        hinted = self._even + np.array([ranking.get(step, 0) for step in points[:-1]])
        self._hinted = hinted / hinted.sum()
        self._first = next((step for step in ranking if step in self.points), None)

    def record(self, point: int, passed: bool) -> None:
        self._tally[self.points.index(point), 0 if passed else 1] += 1

    def confirmed(self) -> int | None:
        """A step must stand out among all, and the trials on its two sides must differ by themselves."""
        place = self._standing_out(self._tally)
        if place is None or not is_higher(self._rate(place), self._rate(place + 1)):
            return None
        return self.points[place]

    def is_level(self) -> bool:
        """Whether the trials show that success is as likely from any step as from any other."""
        return bool(_beliefs(self._tally, self._even)[1].sum() >= _SURE)

    def next_points(self, number: int) -> list[int]:
        """Where to run trials side by side. Each is chosen with a guess at how the earlier ones will end."""
        tally, chosen = self._tally.copy(), []
        random = Random(int(tally.sum()))
        for _ in range(number):
            gains, chances = _gains(*_beliefs(tally, self._hinted))
            place = self._standing_out(tally)
            if place is not None:
                place += int(tally[place + 1].sum() < tally[place].sum())
            elif self._first and not tally.any():
                place = self.points.index(self._first)
            else:
                place = int(gains.argmax())
            tally[place, 0 if random.random() < chances[place] else 1] += 1
            chosen.append(self.points[place])
        return chosen

    def _standing_out(self, tally: Array) -> int | None:
        falls = _beliefs(tally, self._even)[0].sum(axis=1)
        return int(falls.argmax()) if falls.max() >= _SURE else None

    def _rate(self, place: int) -> Rate:
        return rate(int(self._tally[place, 0]), int(self._tally[place].sum()))


def _beliefs(tally: Array, prior: Array) -> tuple[Array, Array]:
    """The probability of a fall, by step and pair of chances, and of a level run, by chance."""

    def fit(counts: Array, chances: Array) -> Array:
        return counts @ np.log([chances, 1 - chances])

    before, total = tally.cumsum(axis=0)[:-1], tally.sum(axis=0)
    falls = fit(before, _BEFORE) + fit(total - before, _AFTER)
    falls += np.log(prior * (1 - _NO_FALL) / len(_BEFORE))[:, None]
    level = fit(total, _CHANCES) + np.log(_NO_FALL / len(_CHANCES))
    scale = np.logaddexp.reduce(np.append(falls, level))
    return np.exp(falls - scale), np.exp(level - scale)


def _gains(falls: Array, level: Array) -> tuple[Array, Array]:
    """For each point, what a trial there would tell of the step, and its chance of passing."""
    weights = np.maximum(np.append(falls.sum(axis=1), level.sum()), 1e-300)
    before = np.append(falls @ _BEFORE, level @ _CHANCES) / weights
    after = np.append(falls @ _AFTER, level @ _CHANCES) / weights

    def expected(early: Array, late: Array) -> Array:
        """A point lies after the falls at the points before it, and before the others."""
        shift = np.append(0, (weights * (late - early))[:-1].cumsum())
        return np.asarray(weights @ early + shift)

    chances = expected(before, after)
    return _entropy(chances) - expected(_entropy(before), _entropy(after)), chances


def _entropy(chances: Array) -> Array:
    chances = chances.clip(1e-9, 1 - 1e-9)
    return np.asarray(-chances * np.log(chances) - (1 - chances) * np.log(1 - chances))
