"""Diagnoses the log of a retry, and links it to the run that it repairs."""

from rapidfuzz import fuzz

from trajdebug.analysis.values import extract_values
from trajdebug.compare.arguments import flat_arguments
from trajdebug.config import Config
from trajdebug.diagnosis.pipeline import diagnose
from trajdebug.diagnosis.records import Diagnosis, Instance
from trajdebug.ingest import LogError, LogFile, Run, Step, TrajdebugError, read_log
from trajdebug.repair.records import Repair, Retry, RetryResult
from trajdebug.store import Store, retries
from trajdebug.text import count, in_quotes, one_line

_REWORDED = 90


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
    again = only_run(log)
    if again.id == run.id:
        explanation = "The new log is the same as the old one."
        return Retry(run=run.id, retry=run.id, verdict="same_error", explanation=explanation)
    if not _same_task(run, again):
        raise TrajdebugError(
            f"{log.name}: is a run of another task ({in_quotes(again.task_id or again.task, 80)}), "
            f"so it is no retry of {run.id}"
        )
    found = diagnose(again, config=config)
    verdict, explanation = _judge(run, diagnosis, repair, again, found)
    retry = Retry(run=run.id, retry=again.id, verdict=verdict, explanation=explanation)
    if not store.diagnoses(run.id):
        store.add(run, diagnosis)
    store.add(again, found, original=log.read_bytes())
    retries.link(store, retry.run, retry.retry, retry.verdict, retry.explanation)
    return retry


def retries_of(run_id: str, store: Store) -> list[Retry]:
    """The links to a run's retries, and to the run that it is a retry of."""
    return [Retry.model_validate(row) for row in retries.links(store, run_id)]


def only_run(log: LogFile) -> Run:
    runs = []
    for item in read_log(log):
        if isinstance(item, LogError):
            raise item
        runs.append(item)
    if len(runs) != 1:
        raise TrajdebugError(f"{log.name}: holds {count(len(runs), 'run')}, and a retry is one")
    return runs[0]


def _same_task(run: Run, again: Run) -> bool:
    """The guidance may stand before or after the task, in the same message."""
    if run.task_id and again.task_id:
        return run.task_id == again.task_id
    task, retried = (" ".join(each.task.split()) for each in (run, again))
    if not task or f" {task} " in f" {retried} ":
        return True
    # A simulated user words the request anew each time.
    return extract_values(task) == extract_values(retried) and fuzz.ratio(task, retried) >= _REWORDED


def _judge(
    run: Run, diagnosis: Diagnosis, repair: Repair, again: Run, found: Diagnosis
) -> tuple[RetryResult, str]:
    if again.outcome == "passed":
        return "fixed", "The new run passed."
    new = {step.step for step in again.steps if not _was_kept(step, run, repair)}
    if step := _same_error(run, diagnosis, repair, again, found, new):
        return "same_error", f"Step {step} of the new run repeats the error of step {repair.step}."
    critical = next((candidate for candidate in found.ranking if candidate.step in new), None)
    if critical and (critical.basis == "evidence" or again.outcome == "failed"):
        how = "goes wrong" if critical.basis == "evidence" else "may go wrong"
        return "new_error", f"The new run {how} at step {critical.step}: {one_line(critical.summary, 300)}"
    if again.outcome == "failed":
        return "new_error", "The old error is gone, but the new run failed, and no new step could be blamed."
    return (
        "unconfirmed",
        "The old error is gone and no new one was proved, but the log does not say that the run passed.",
    )


def _same_error(
    run: Run, diagnosis: Diagnosis, repair: Repair, again: Run, found: Diagnosis, new: set[int]
) -> int | None:
    """The new step that violates the same object in the same way, or that does the blamed thing again."""
    if repair.step is None:
        return None
    blamed = _act(run.step(repair.step))
    repeats = {step for step in new if _act(again.step(step)) == blamed}
    violated = {violation for step, violation in _violations(diagnosis.instances) if step == repair.step}
    if not violated or diagnosis.engine != found.engine:
        return min(repeats, default=None)
    # The rules proved the old error, so they must prove it again: the same call may be sound after a check.
    lasting = _violations([instance for instance in found.instances if instance.survives])
    steps = (
        step for step, violation in lasting if step in repeats or (step in new and violation in violated)
    )
    return min(steps, default=None)


def _violations(instances: list[Instance]) -> list[tuple[int, tuple[str, str]]]:
    return [(trigger.step, (each.object, trigger.kind)) for each in instances for trigger in each.triggers]


def _was_kept(step: Step, run: Run, repair: Repair) -> bool:
    return step.step < min(repair.redo, default=0) and _act(step) == _act(run.step(step.step))


def _act(step: Step) -> object:
    calls = [(call.name, flat_arguments(call), call.error) for call in step.calls]
    return calls or step.text.split(), step.state and step.state.edits
