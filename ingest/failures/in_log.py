"""The task id and the failure that a log holds itself."""

from ..records import Run
from ..values import Object, as_text, first
from .kinds import combined, stopped
from .tau_bench import tau_failure


def read_record(run: Run, record: Object, source: str) -> None:
    """Take what a harness wrote in the record around a run."""
    task_id = first(record, "instance_id", "task_id")
    if run.task_id is None and isinstance(task_id, str | int):
        run.task_id = as_text(task_id)
    if run.outcome == "failed" and "reward" in record:
        run.failure = run.failure or tau_failure(record, source)


def read_last_step(run: Run) -> None:
    """A failed run whose last step is an error was stopped by it."""
    error = run.steps[-1].error if run.steps and run.outcome == "failed" else ""
    if error:
        stop = stopped(error, "the log")
        if not (run.failure and stop.text in run.failure.text):
            run.failure = combined(stop, run.failure)
