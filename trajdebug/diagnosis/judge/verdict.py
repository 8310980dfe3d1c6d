"""From the model's last reply to a ``Diagnosis`` of the real, unmasked run."""

from collections.abc import Callable, Collection, Sequence

from trajdebug.analysis.quotes import Quote, quote_action
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.gate import locate
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import steps_of
from trajdebug.diagnosis.judge.pooling import pooled
from trajdebug.diagnosis.judge.privacy import unmask
from trajdebug.diagnosis.judge.replies import Choice, Verdict
from trajdebug.diagnosis.lifecycle import state_of
from trajdebug.diagnosis.records import Candidate, Diagnosis, Instance
from trajdebug.text import count, one_line

PROMPTS_VERSION = "1"
# The share of a confidence that is lost when no earlier pass chose the same step.
_DISAGREEMENT_COST = 0.4


def ranks_only(allowed: Collection[int]) -> Callable[[Verdict], None]:
    """A check that a verdict names a step, and that its first choice is one that it may name."""

    def check(verdict: Verdict) -> None:
        if not verdict.ranking:
            raise ValueError("ranking is empty; name the most likely step even if you are unsure")
        if verdict.ranking[0].step not in allowed:
            raise ValueError(f"step {verdict.ranking[0].step} is not one of the steps to choose from")

    return check


def conclude(
    case: Case, instances: list[Instance], verdict: Verdict | None, votes: Sequence[int] | None = None
) -> Diagnosis:
    """``votes`` holds the first choice of each earlier pass. With it, the rules have their say too."""
    instances = [_unmasked(case, instance) for instance in instances]
    ranking = _rank(case, instances, verdict, votes) if verdict else []
    case.survivors["ranking"] = {candidate.step for candidate in ranking}
    # The lesson was worded for the model's own first choice.
    upheld = verdict and ranking[0].step == verdict.ranking[0].step
    warnings = [*case.run.warnings, *dict.fromkeys(case.warnings)]
    if case.rejected_quotes:
        warnings.append(f"Dropped {count(case.rejected_quotes, 'trigger')} whose quotes were not in the log.")
    return Diagnosis(
        run=case.run.id,
        file=case.run.file,
        engine="model",
        outcome=case.run.outcome,
        steps=len(case.run.steps),
        ranking=ranking,
        instances=instances,
        chain=chain_from(case.context, ranking[0].step) if ranking else [],
        warnings=warnings,
        rejected_quotes=case.rejected_quotes,
        version=PROMPTS_VERSION,
        applies_when=one_line(verdict.applies_when, 300) if verdict and upheld else "",
    )


def _rank(
    case: Case, instances: list[Instance], verdict: Verdict, votes: Sequence[int] | None
) -> list[Candidate]:
    named = {choice.step: choice for choice in reversed(verdict.ranking)}
    choices = [named[step] for step in case.real_steps(choice.step for choice in verdict.ranking)]
    if votes is not None:
        choices = pooled(case, choices)
    _hold_responsible(instances, choices[0].step)
    total = max(1.0, sum(choice.probability for choice in choices))
    ranking, ceiling = [], 1.0
    for choice in choices:
        dissent = 1 - votes.count(choice.step) / len(votes) if votes else 0
        ceiling = min(ceiling, choice.probability / total * (1 - _DISAGREEMENT_COST * dissent))
        candidate = _candidate(case, instances, choice, round(ceiling, 3))
        if choice.step == verdict.ranking[0].step:
            candidate.advice = one_line(verdict.advice, 500)
        else:
            flagged = (
                finding.trigger for finding in case.rule_findings if finding.trigger.step == choice.step
            )
            candidate.advice = next((trigger.advice for trigger in flagged), "")
        ranking.append(candidate)
    return ranking


def _hold_responsible(instances: list[Instance], step: int) -> None:
    """The verdict outranks an earlier pass that took the critical step's error for harmless."""
    own = [instance for instance in instances if step in steps_of([instance])]
    if own and not any(instance.survives for instance in own):
        own[0].state = state_of(resolved=bool(own[0].resolution), marks_outcome=True)


def _candidate(case: Case, instances: list[Instance], choice: Choice, confidence: float) -> Candidate:
    step = case.original.step(choice.step)
    proven = ((i, t) for i in instances if i.survives for t in i.triggers if t.step == step.step)
    instance, trigger = next(proven, (None, None))
    fallback = trigger.explanation if trigger else "The model gave no reason."
    return Candidate(
        step=step.step,
        message=step.message,
        actor=step.actor,
        confidence=confidence,
        basis="evidence" if trigger else "suspect",
        summary=one_line(choice.summary, 500) or fallback,
        instance=instance.id if instance else None,
        commitment=trigger.commitment if trigger else locate(case.original, quote_action(step)),
        reference=trigger.reference if trigger else None,
    )


def _unmasked(case: Case, instance: Instance) -> Instance:
    def real(quote: Quote | None) -> Quote | None:
        return quote and unmask(case.original, quote)

    triggers = [
        trigger.model_copy(
            update={"commitment": real(trigger.commitment), "reference": real(trigger.reference)}
        )
        for trigger in instance.triggers
    ]
    return instance.model_copy(
        update={"triggers": triggers, "resolution": real(instance.resolution), "mark": real(instance.mark)}
    )
