"""Weighs a model's unproved choices against what the rules make of the same steps.

The two err in different ways: the model is too sure of a good story, and the rules know only what steps look
like. The rules never add a step here, so every choice has the model's reason.
"""

from trajdebug.diagnosis.findings import PROOF, Finding
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.replies import Review

_MODEL_WEIGHT = 0.6
_RULES_WEIGHT = 0.3
_LEAST_CHANCE = 0.02


def pooled(case: Case, review: Review, findings: list[Finding]) -> Review:
    """The same choices with their probability shared out anew, unless the first one is proved."""
    first = review.ranking[0].step
    if any(f.trigger.step == first and f.trigger.strength >= PROOF and not f.resolution for f in findings):
        return review
    rules = {candidate.step: candidate.confidence for candidate in case.rules.ranking}
    odds = [
        choice.probability**_MODEL_WEIGHT * max(rules.get(choice.step, 0), _LEAST_CHANCE) ** _RULES_WEIGHT
        for choice in review.ranking
    ]
    if not any(odds):
        return review
    scale = sum(choice.probability for choice in review.ranking) / sum(odds)
    shared = [
        choice.model_copy(update={"probability": odd * scale})
        for choice, odd in zip(review.ranking, odds, strict=True)
    ]
    best = max(shared, key=lambda choice: choice.probability)
    if best.step == first or best.step not in rules:
        return review.model_copy(update={"ranking": shared})
    case.warnings.append(
        f"The model's first choice, step {first}, was unproved, and the rules tipped it to step {best.step}."
    )
    # The model worded its lesson for the other step.
    lesson = dict.fromkeys(("cause", "advice", "applies_when"), "")
    return review.model_copy(update={"ranking": sorted(shared, key=lambda c: -c.probability), **lesson})
