"""From the model's last reply to a ``Diagnosis`` of the real, unmasked run."""

import re
from collections.abc import Callable, Collection

from trajdebug.analysis.quotes import Quote, quote_action
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.findings import PROOF, Finding
from trajdebug.diagnosis.gate import locate
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import checked, steps_of
from trajdebug.diagnosis.judge.replies import Choice, Verdict
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.pipeline import diagnose
from trajdebug.diagnosis.records import Candidate, Diagnosis, Instance
from trajdebug.diagnosis.standing import by_standing
from trajdebug.text import count

PROMPTS_VERSION = "2"


def ranks_only(allowed: Collection[int]) -> Callable[[Verdict], None]:
    """A check that a verdict names a step, and that its first choice is one that it may name."""

    def check(verdict: Verdict) -> None:
        if not verdict.ranking:
            raise ValueError("ranking is empty; name the most likely step even if you are unsure")
        if verdict.ranking[0].step not in allowed:
            raise ValueError(f"step {verdict.ranking[0].step} is not one of the steps to choose from")

    return check


def to_instances(case: Case, findings: list[Finding], verdict: Verdict | None) -> list[Instance]:
    """Hand the findings to the lifecycle stage. To choose a step is to say that it marked the outcome."""
    for finding in findings:
        if verdict and finding.trigger.step == verdict.ranking[0].step and not finding.resolution:
            finding.mark = finding.mark or finding.trigger.commitment
    instances = follow(case.context, cluster(findings))
    case.survivors["lifecycle"] = steps_of(instance for instance in instances if instance.survives)
    return instances


def conclude(case: Case, instances: list[Instance], verdict: Verdict | None) -> Diagnosis:
    """What the model was not asked about, such as the failure and the episodes, is as the rules have it."""
    rules = case.rules
    if case.run != case.original:
        rules = diagnose(case.original, config=case.context.config, passing=case.context.passing)
    instances = [_unmasked(case, instance) for instance in instances]
    ranking = _rank(case, instances, verdict) if verdict else []
    applies_when = _for_any_task(case, verdict.applies_when, "lesson's condition") if verdict else ""
    case.survivors["ranking"] = {candidate.step for candidate in ranking}
    warnings = list(dict.fromkeys([*case.run.warnings, *case.warnings]))
    if case.rejected_quotes:
        warnings.append(f"Dropped {count(case.rejected_quotes, 'trigger')} whose quotes were not in the log.")
    episodes = [episode.model_copy() for episode in rules.episodes]
    for episode in episodes:
        if ranking and episode.first <= ranking[0].step <= episode.last:
            episode.critical = ranking[0].step
    judged = Diagnosis(
        run=rules.run,
        file=rules.file,
        engine="model",
        outcome=rules.outcome,
        steps=rules.steps,
        task_id=rules.task_id,
        failure=rules.failure,
        episodes=episodes,
        ranking=ranking,
        instances=instances,
        chain=chain_from(case.context, ranking[0].step) if ranking else [],
        warnings=warnings,
        rejected_quotes=case.rejected_quotes,
        version=PROMPTS_VERSION,
        applies_when=applies_when,
    )
    stands = by_standing([judged, rules])[0].critical
    if ranking and stands and stands.step != ranking[0].step:
        judged.warnings.append(f"The rules name step {stands.step} on stronger grounds than the model's.")
    return judged


def _rank(case: Case, instances: list[Instance], verdict: Verdict) -> list[Candidate]:
    named = {choice.step: choice for choice in reversed(verdict.ranking)}
    choices = [named[step] for step in case.real_steps(choice.step for choice in verdict.ranking)]
    total = max(1.0, sum(choice.probability for choice in choices))
    ranking, ceiling = [], 1.0
    for choice in choices:
        ceiling = min(ceiling, choice.probability / total)
        ranking.append(_candidate(case, instances, choice, round(ceiling, 3)))
    ranking[0].cause = _for_any_task(case, verdict.cause, "cause")
    ranking[0].advice = _for_any_task(case, verdict.advice, "advice")
    flagged = {candidate.step: candidate for candidate in case.rules.ranking if candidate.instance}
    for candidate in ranking:
        if not candidate.advice and (error := flagged.get(candidate.step)):
            candidate.cause, candidate.advice = candidate.cause or error.cause, error.advice
    return ranking


def _candidate(case: Case, instances: list[Instance], choice: Choice, confidence: float) -> Candidate:
    step = case.original.step(choice.step)
    errors = ((i, t) for i in instances if i.survives for t in i.triggers if t.step == step.step)
    instance, trigger = max(errors, key=lambda error: error[1].strength, default=(None, None))
    proved = trigger is not None and trigger.strength >= PROOF
    fallback = trigger.explanation if trigger else "The model gave no reason."
    return Candidate(
        step=step.step,
        message=step.message,
        actor=step.actor,
        confidence=confidence,
        basis="evidence" if proved else "suspect",
        grounds="conflict" if proved else "model",
        summary=checked(case, choice.summary) or fallback,
        instance=instance.id if instance else None,
        commitment=trigger.commitment if trigger else locate(case.original, quote_action(step)),
        reference=trigger.reference if trigger else None,
    )


def _for_any_task(case: Case, prose: str, name: str) -> str:
    """Lessons and retries are built on these words, so they must not hand an agent the checker's answer."""
    answers = {case.expected}
    if failure := case.run.failure:
        answers.update(failure.expected_answers)
        for call in failure.expected_calls or ():
            answers.update(value for value in extract_values(call.arguments) if re.search(r"\d", value))
    told = " ".join(text for _, text in case.run.opening())
    for answer in filter(None, map(str.strip, answers)):
        as_words = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)", re.ASCII | re.IGNORECASE)
        if as_words.search(prose) and not as_words.search(told):
            case.warnings.append(f"Left out the model's {name}, which gave away the expected result.")
            case.rejections.append(case.warnings[-1])
            return ""
    return checked(case, prose)


def _unmasked(case: Case, instance: Instance) -> Instance:
    def real(quote: Quote | None) -> Quote | None:
        return quote and case.masker.unmask(quote)

    triggers = [
        trigger.model_copy(
            update={"commitment": real(trigger.commitment), "reference": real(trigger.reference)}
        )
        for trigger in instance.triggers
    ]
    return instance.model_copy(
        update={"triggers": triggers, "resolution": real(instance.resolution), "mark": real(instance.mark)}
    )
