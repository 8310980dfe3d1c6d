"""Diagnoses the log of a retry, and links it to the run that it repairs."""

from trajdebug.compare.arguments import arguments_of
from trajdebug.config import Config
from trajdebug.diagnosis.pipeline import diagnose
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import LogError, LogFile, Run, Step, TrajdebugError, read_log
from trajdebug.repair.records import Repair, Retry, Verdict
from trajdebug.store import Store, retries
from trajdebug.text import count, one_line


def link_retry(
    run: Run,
    diagnosis: Diagnosis,
    repair: Repair,
    log: LogFile,
    store: Store,
    *,
    config: Config | None = None,
) -> Retry:
    """Diagnose the log of a retry, store it beside the run that it repairs, and link the two."""
    again = _only_run(log)
    if again.id == run.id:
        explanation = "The new log is the same as the old one."
        return Retry(run=run.id, retry=run.id, verdict="same_error", explanation=explanation)
    found = diagnose(again, config=config)
    verdict, explanation = judge_retry(run, diagnosis, repair, again, found)
    retry = Retry(run=run.id, retry=again.id, verdict=verdict, explanation=explanation)
    if not store.diagnoses(run.id):
        store.add(run, diagnosis)
    store.add(again, found, original=log.read_bytes())
    retries.link(store, retry.run, retry.retry, retry.verdict, retry.explanation)
    return retry


def retries_of(run_id: str, store: Store) -> list[Retry]:
    """The links to a run's retries, and to the run that it is a retry of."""
    return [Retry.model_validate(row) for row in retries.links(store, run_id)]


def _only_run(log: LogFile) -> Run:
    runs = []
    for item in read_log(log):
        if isinstance(item, LogError):
            raise item
        runs.append(item)
    if len(runs) != 1:
        raise TrajdebugError(f"{log.name}: holds {count(len(runs), 'run')}, and a retry is one")
    return runs[0]


def judge_retry(
    run: Run, diagnosis: Diagnosis, repair: Repair, again: Run, found: Diagnosis
) -> tuple[Verdict, str]:
    if again.outcome == "passed":
        return "fixed", "The new run passed."
    if step := _same_error(run, diagnosis, repair, again, found):
        return "same_error", f"Step {step} of the new run repeats the error of step {repair.step}."
    critical = found.critical
    if critical and (critical.basis == "evidence" or again.outcome == "failed"):
        how = "goes wrong" if critical.basis == "evidence" else "may go wrong"
        return "new_error", f"The new run {how} at step {critical.step}: {one_line(critical.summary, 300)}"
    if again.outcome == "failed":
        return "new_error", "The old error is gone, but the new run failed, and no step could be blamed."
    return (
        "unconfirmed",
        "The old error is gone and no new one was proved, but the log does not say that the run passed.",
    )


def _same_error(run: Run, diagnosis: Diagnosis, repair: Repair, again: Run, found: Diagnosis) -> int | None:
    """The step that violates the same object in the same way, or that does the blamed thing once more."""
    if repair.step is None:
        return None
    broken = {
        (instance.object, trigger.kind)
        for instance in diagnosis.instances
        for trigger in instance.triggers
        if trigger.step == repair.step
    }
    for instance in found.instances:
        for trigger in instance.triggers:
            if (
                instance.survives
                and (instance.object, trigger.kind) in broken
                and not _was_kept(again.step(trigger.step), run, repair)
            ):
                return trigger.step
    blamed = _act(run.step(repair.step))
    repeats = [step.step for step in again.steps if _act(step) == blamed and not _was_kept(step, run, repair)]
    # Done again, an act may be sound this time: a call that met a fault, say. The diagnosis has to agree.
    suspected = {candidate.step for candidate in found.ranking}
    return next((step for step in repeats if step in suspected), None)


def _was_kept(step: Step, run: Run, repair: Repair) -> bool:
    return step.step < repair.redo[0] and _act(step) == _act(run.step(step.step))


def _act(step: Step) -> object:
    calls = [(call.name, arguments_of(call), call.error) for call in step.calls]
    return calls or step.text.split(), step.state and step.state.edits
