"""Boils a run down to the facts that patterns count. A batch does it as it goes, to save time later."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.memory.mistakes import call_concerned, mistake_key, trigger_of
from trajdebug.store import RunFilter, Store, summaries
from trajdebug.store.summaries import Summary
from trajdebug.text import one_line

_RUNS_A_TRANSACTION = 50


def summarise(run: Run, diagnosis: Diagnosis) -> Summary:
    states = Counter(instance.state for instance in diagnosis.instances)
    task_id = hashlib.sha256((run.task.strip() or run.id).encode()).hexdigest()[:12]
    counts = Summary(
        run.id, task_id, states["repaired"], states["dormant"], states["costly"], states["active"]
    )
    if (critical := diagnosis.critical) is None:
        return counts
    trigger = trigger_of(diagnosis, critical)
    call = call_concerned(run, critical.step, critical.commitment.field if critical.commitment else "")
    return counts._replace(
        mistake=mistake_key(run, diagnosis),
        critical=critical.step,
        basis=critical.basis,
        summary=one_line(critical.summary, 300),
        actor=one_line(critical.actor),
        tool=one_line(call.name) if call else None,
        kind=trigger.kind if trigger else None,
        detector=trigger.detector if trigger else None,
    )


def catch_up(store: Store, run_ids: Sequence[str]) -> None:
    """Summarise the runs whose answer has changed since, by a model, a person or a new release."""
    with store.transaction() as db:
        lacking = summaries.lacking(db, run_ids)
    for start in range(0, len(lacking), _RUNS_A_TRANSACTION):
        # Holding the write lock keeps an answer from changing between its reading and its summary.
        with store.transaction(write=True) as db:
            for run in store.iter_runs(RunFilter(ids=lacking[start : start + _RUNS_A_TRANSACTION])):
                summarise(run, store.diagnosis(run.id)).insert(db)
