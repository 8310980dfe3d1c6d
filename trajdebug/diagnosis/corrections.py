"""Lays a person's correction over an engine's diagnosis."""

from functools import lru_cache

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import quote_action
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.findings import PROOF
from trajdebug.diagnosis.records import Candidate, Correction, Diagnosis, DismissedError, Episode, Instance
from trajdebug.ingest import Run


def apply_correction(run: Run, diagnosis: Diagnosis, correction: Correction) -> Diagnosis:
    """The diagnosis without the dismissed errors and steps, and with the chosen step first."""
    dropped = {
        instance.id
        for instance in diagnosis.instances
        if instance.origin in correction.dismissed
        or DismissedError(step=instance.origin, object=instance.object) in correction.dismissed_errors
    }
    instances = [
        instance.model_copy(update={"downstream_of": None}) if instance.downstream_of in dropped else instance
        for instance in diagnosis.instances
        if instance.id not in dropped
    ]
    harmful = [instance for instance in instances if instance.survives]
    standing = (
        _with_error(candidate, harmful) if candidate.instance in dropped else candidate
        for candidate in diagnosis.ranking
        if candidate.step not in correction.dismissed
    )
    ranking = [candidate for candidate in standing if candidate]
    if correction.critical:
        chosen = _candidate_at(run, correction.critical, ranking, instances)
        summary = correction.note or chosen.summary
        chosen = chosen.model_copy(update={"confidence": 1.0, "summary": summary, "grounds": "correction"})
        ranking = [chosen, *(candidate for candidate in ranking if candidate.step != chosen.step)]
    episodes = [_with_ranking(episode, ranking) for episode in diagnosis.episodes]
    changes = {"ranking": ranking, "instances": instances, "episodes": episodes, "correction": correction}
    corrected = diagnosis.model_copy(update=changes)
    if not ranking:
        corrected.chain, corrected.applies_when = [], ""
    elif not diagnosis.critical or ranking[0].step != diagnosis.critical.step:
        context = _context_of(run.model_dump_json())
        corrected.chain, corrected.applies_when = chain_from(context, ranking[0].step), ""
    return corrected


@lru_cache(maxsize=1)
def _context_of(record: str) -> Context:
    """A page corrects the same run each time that it is drawn, and a long run's graph is slow to build."""
    return Context(Run.model_validate_json(record))


def _with_ranking(episode: Episode, ranking: list[Candidate]) -> Episode:
    own = (each for each in ranking if episode.first <= each.step <= episode.last)
    step = next((each.step for each in own if episode.critical or each.grounds == "correction"), None)
    return episode.model_copy(update={"critical": step})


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
    return _with_error(bare, instances) or bare


def _with_error(candidate: Candidate, instances: list[Instance]) -> Candidate | None:
    """The candidate in the words of the surest of these errors at its step; None if it has none."""
    pairs = [(i, trigger) for i in instances for trigger in i.triggers if trigger.step == candidate.step]
    if not pairs:
        return None
    instance, trigger = max(pairs, key=lambda pair: pair[1].strength)
    is_proved = trigger.strength >= PROOF
    return candidate.model_copy(
        update={
            "basis": "evidence" if is_proved else "suspect",
            "grounds": "conflict" if is_proved else "position",
            "instance": instance.id,
            "summary": trigger.explanation or instance.object,
            **{name: getattr(trigger, name) for name in ("commitment", "reference", "cause", "advice")},
        }
    )
