"""Lays a person's correction over an engine's diagnosis."""

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import quote_action
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.records import Candidate, Correction, Diagnosis, Instance
from trajdebug.ingest import Run


def apply_correction(run: Run, diagnosis: Diagnosis, correction: Correction) -> Diagnosis:
    """The diagnosis without the errors that begin at dismissed steps, and with the chosen step first."""
    dropped = {instance.id for instance in diagnosis.instances if instance.origin in correction.dismissed}
    instances = [
        instance.model_copy(update={"downstream_of": None}) if instance.downstream_of in dropped else instance
        for instance in diagnosis.instances
        if instance.id not in dropped
    ]
    ranking = [
        candidate
        for candidate in diagnosis.ranking
        if candidate.step not in correction.dismissed and candidate.instance not in dropped
    ]
    if correction.critical:
        chosen = _candidate_at(run, correction.critical, ranking, instances)
        summary = correction.note or chosen.summary
        chosen = chosen.model_copy(update={"confidence": 1.0, "summary": summary, "grounds": "correction"})
        ranking = [chosen, *(candidate for candidate in ranking if candidate.step != chosen.step)]
    changes = {"ranking": ranking, "instances": instances, "correction": correction}
    corrected = diagnosis.model_copy(update=changes)
    if not ranking:
        corrected.chain, corrected.applies_when = [], ""
    elif not diagnosis.critical or ranking[0].step != diagnosis.critical.step:
        corrected.chain, corrected.applies_when = chain_from(Context(run, None), ranking[0].step), ""
    return corrected


def _candidate_at(run: Run, number: int, ranking: list[Candidate], instances: list[Instance]) -> Candidate:
    """What the engine had to say of a step, if anything."""
    for candidate in ranking:
        if candidate.step == number:
            return candidate
    step = run.step(number)
    action = quote_action(step)
    bare = Candidate(
        step=number,
        message=step.message,
        actor=step.actor,
        confidence=1.0,
        basis="suspect",
        summary="A reader of the run marked this as the step where it went wrong.",
        commitment=action if action.text else None,
    )
    for instance in instances:
        for trigger in instance.triggers:
            if trigger.step == number:
                quotes = {"commitment": trigger.commitment, "reference": trigger.reference}
                words = {"summary": trigger.explanation or bare.summary, "advice": trigger.advice}
                return bare.model_copy(
                    update={"basis": "evidence", "instance": instance.id, **quotes, **words}
                )
    return bare
