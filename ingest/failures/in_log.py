"""The task id and the failure that a log holds itself."""

import re

from ..outcomes import verdict
from ..records import Failure, Outcome, Run
from ..values import Object, as_number, as_object, as_text, dig, first
from .kinds import combined, stopped, wrong_answer
from .swe_bench import report_failure
from .tau_bench import tau_failure

_BY_THE_USER = re.compile(r"abort|interrupt|cancel", re.IGNORECASE)


def read_record(run: Run, record: Object, source: str) -> None:
    """Take what a harness wrote in the record around a run."""
    task_id = first(record, "instance_id", "task_id")
    if run.task_id is None and isinstance(task_id, str | int):
        run.task_id = as_text(task_id)
    if run.outcome == "unknown" and run.format != "inspect":
        # Ids are made from the outcome as 0.1.0 read it, which passed any reward of 1 or more.
        seed = "passed" if (as_number(record.get("reward")) or 0) > 1 else "unknown"
        run.outcome = _scored(record)
        run.id_seed = run.id_seed or ("" if seed == run.outcome else seed)
    if run.outcome == "failed":
        run.failure = run.failure or _failure(record, source)


def read_last_step(run: Run) -> None:
    """A run that did not pass, and whose last step is an error, was stopped by it."""
    error = run.steps[-1].error if run.steps and run.outcome != "passed" else ""
    if run.outcome == "unknown" and error and (run.steps[-1].role == "agent" or _BY_THE_USER.search(error)):
        return
    if error:
        stop = stopped(error, "the log")
        if not (run.failure and stop.text in run.failure.text):
            run.failure = combined(stop, run.failure)


def _scored(record: Object) -> Outcome:
    """By a score beside its maximum, by named scores, or by OpenHands's flag."""
    score = first(record, "reward", "rewards", "score", "scores")
    points, most = as_number(score), as_number(first(record, "max_reward", "max_score"))
    if points is not None and most:
        return verdict(points >= most)
    return verdict(score if isinstance(score, dict) else dig(record, "test_result", "score"))


def _failure(record: Object, source: str) -> Failure | None:
    result = as_object(record.get("test_result"))
    if "reward" in record:
        return tau_failure(record, source)
    if answer := as_text(result.get("ground_truth")):
        return wrong_answer([answer], source)
    return report_failure(as_object(record.get("report") or result.get("report")), source)
