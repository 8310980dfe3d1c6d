"""Fits the ranker's weights: a conditional logit over each run's steps, held close to the priors."""

import json
from collections.abc import Iterable, Mapping

import numpy as np

from trajdebug.diagnosis.ranking.model import PRIOR, Weights
from trajdebug.diagnosis.ranking.signals import Signals

STIFFNESS = 3.0
"""How hard a weight is pulled to its prior. Labels are few and noisy, and each data set has its habits."""
_ITERATIONS = 25

Choice = tuple[Mapping[int, Signals], int]
"""The signals of a run's steps, and the step that was labelled."""


def fit(choices: Iterable[Choice]) -> Weights:
    names = list(PRIOR)
    prior = np.array([PRIOR[name] for name in names])
    runs = [
        (
            np.array([[held.get(name, 0.0) for name in names] for held in steps.values()]),
            list(steps).index(step),
        )
        for steps, step in choices
        if step in steps
    ]
    weights = prior.copy()
    for _ in range(_ITERATIONS):
        gradient, curvature = STIFFNESS * (prior - weights), STIFFNESS * np.eye(len(names))
        for signals, labelled in runs:
            scores = signals @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            centred = signals - chances @ signals
            gradient += centred[labelled]
            curvature += centred.T @ (centred * chances[:, None])
        change = np.linalg.solve(curvature, gradient)
        weights += change / max(1.0, float(np.abs(change).max()))
        if np.abs(change).max() < 1e-4:
            break
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def weights_document(weights: Weights, runs: int) -> str:
    return json.dumps({"fitted_on_runs": runs, "weights": weights}, indent=2) + "\n"
