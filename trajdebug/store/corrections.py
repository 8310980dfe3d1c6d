"""Corrections are kept apart from diagnoses, so that they outlive a new analysis."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING

from trajdebug.diagnosis.records import Correction
from trajdebug.ingest import TrajdebugError
from trajdebug.store.rows import not_stored

if TYPE_CHECKING:
    from trajdebug.store.core import Store


def amend(store: "Store", run_id: str, edit: Callable[[Correction], Correction]) -> None:
    """Change the stored correction in one transaction, so that no other change falls between."""
    with store.transaction(write=True) as db:
        write(db, run_id, edit(read(db, run_id) or Correction()))


def read(db: sqlite3.Connection, run_id: str) -> Correction | None:
    row = db.execute("SELECT record FROM corrections WHERE run = ?", [run_id]).fetchone()
    return Correction.model_validate_json(row[0]) if row else None


def corrected_ids(db: sqlite3.Connection) -> list[str]:
    return [run_id for (run_id,) in db.execute("SELECT run FROM corrections ORDER BY run")]


def write(db: sqlite3.Connection, run_id: str, correction: Correction) -> None:
    """Replace a run's correction; an empty one removes it."""
    row = db.execute("SELECT steps FROM runs WHERE id = ?", [run_id]).fetchone()
    if row is None:
        raise not_stored(run_id)
    for step in (correction.critical, *correction.dismissed, *(e.step for e in correction.dismissed_errors)):
        if step is not None and not 1 <= step <= row[0]:
            raise TrajdebugError(f"{run_id}: the run has no step {step}")
    if correction.critical in correction.dismissed:
        raise TrajdebugError(f"{run_id}: step {correction.critical} cannot be both critical and not an error")
    db.execute("DELETE FROM corrections WHERE run = ?", [run_id])
    if correction != Correction():
        db.execute("INSERT INTO corrections VALUES (?, ?)", [run_id, correction.model_dump_json()])
    # What is built from a diagnosis, such as its lesson, watches this table for changes.
    db.execute("UPDATE diagnoses SET record = record WHERE run = ?", [run_id])
