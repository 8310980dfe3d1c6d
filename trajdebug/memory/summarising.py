"""Boils a run down to what lessons and patterns need. A batch does it as it goes, to keep reading quick."""

import re
from collections import Counter
from collections.abc import Sequence

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Failure, Run
from trajdebug.memory.mistakes import call_concerned, digest, trigger_of
from trajdebug.memory.snippets import parts_of
from trajdebug.store import RunFilter, Store, summaries
from trajdebug.store.connection import is_writable
from trajdebug.store.summaries import Summary
from trajdebug.text import one_line

_RUNS_A_TRANSACTION = 50
_BACKLOG = 200
_EXCEPTION = re.compile(r"\b[A-Z]\w{2,40}(?:Error|Exception)\b")


def summarise(run: Run, diagnosis: Diagnosis) -> Summary:
    states = Counter(instance.state for instance in diagnosis.instances)
    parts = (part.model_dump_json(exclude_defaults=True) for part in parts_of(run, diagnosis))
    counts = Summary(
        run.id,
        run.task_id or digest(run.task.strip() or run.id),
        *(states["repaired"], states["dormant"], states["costly"], states["active"]),
        parts=f"[{','.join(parts)}]",
        assertion=_assertion(run.failure),
    )
    if (critical := diagnosis.critical) is None:
        return counts
    trigger = trigger_of(diagnosis, critical) if critical.basis == "evidence" else None
    call = call_concerned(run, critical.step, critical.commitment.field if critical.commitment else "")
    return counts._replace(
        critical=critical.step,
        basis=critical.basis,
        summary=one_line(critical.summary, 300),
        actor=one_line(critical.actor),
        tool=one_line(call.name) if call else None,
        kind=trigger.kind if trigger else None,
        detector=trigger.detector if trigger else None,
    )


def _assertion(failure: Failure | None) -> str | None:
    """The kind of error with which the first failing test fails."""
    messages = (test.message for test in (failure.tests if failure else ()))
    return next((found[0] for message in messages if (found := _EXCEPTION.search(message))), None)


def catch_up(store: Store, run_ids: Sequence[str] | None = None) -> None:
    """Store a summary of the runs whose answer has changed since, by a model, a person or a new release."""
    with store.transaction() as db:
        lacking = summaries.lacking(db, run_ids)
    for start in range(0, len(lacking), _RUNS_A_TRANSACTION):
        # Holding the write lock keeps an answer from changing between its reading and its summary.
        with store.transaction(write=True) as db:
            for summary in _summaries(store, lacking[start : start + _RUNS_A_TRANSACTION]):
                summary.insert(db)


def unstored(store: Store) -> list[Summary]:
    """The summaries that the store lacks, made without writing to it.

    Only a backlog that would slow every read, as after an upgrade, is stored, and only where it can be.
    """
    with store.transaction() as db:
        lacking = summaries.lacking(db)
    if len(lacking) > _BACKLOG and is_writable(store.path):
        catch_up(store)
        return []
    return _summaries(store, lacking) if lacking else []


def _summaries(store: Store, run_ids: Sequence[str]) -> list[Summary]:
    return [summarise(run, store.diagnosis(run.id)) for run in store.iter_runs(RunFilter(ids=run_ids))]
