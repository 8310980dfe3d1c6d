"""Weighs the model's leading choices against what the rules make of the same steps.

The two err in different ways: the model is too sure of a good story, and the rules know only what
steps look like. The rules never add a step of their own here, so every choice has the model's reason.
"""

from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.replies import Choice
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.ranking.model import PRIOR, confidences, step_signals

_MODEL_WEIGHT = 0.6
_RULES_WEIGHT = 0.3
_LEAST_CHANCE = 0.02


def pooled(case: Case, choices: list[Choice]) -> list[Choice]:
    """The same choices with the same total probability, shared out anew; best first."""
    instances = follow(case.context, cluster(case.rule_findings))
    # The prior weights, not the fitted ones, so that this can be measured on the runs they were fitted on.
    rules = dict(confidences(step_signals(case.context, instances), PRIOR))
    odds = [
        choice.probability**_MODEL_WEIGHT * max(rules.get(choice.step, 0), _LEAST_CHANCE) ** _RULES_WEIGHT
        for choice in choices
    ]
    if not any(odds):
        return choices
    scale = sum(choice.probability for choice in choices) / sum(odds)
    shared = (c.model_copy(update={"probability": odd * scale}) for c, odd in zip(choices, odds, strict=True))
    return sorted(shared, key=lambda choice: -choice.probability)
