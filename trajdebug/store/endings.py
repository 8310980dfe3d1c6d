"""What a job or a person told of a run's end. It is kept apart, so that it outlives a new reading."""

import sqlite3
from collections.abc import Iterator

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Ending, Record, Run
from trajdebug.store.rows import read_run

_OUT_OF_DATE = "The model answered before it was known how the run ended."


class Told(Record):
    trial: str = ""
    """The name of the job's trial, if the run is one."""
    found: Ending
    """From the log and the job's files."""
    said: Ending | None = None
    """From a person."""

    @property
    def ending(self) -> Ending:
        return self.said.said_over(self.found) if self.said else self.found


def read(db: sqlite3.Connection, run_id: str) -> Told | None:
    row = db.execute("SELECT record FROM endings WHERE run = ?", [run_id]).fetchone()
    return Told.model_validate_json(row[0]) if row else None


def write(db: sqlite3.Connection, run_id: str, told: Told) -> None:
    db.execute("INSERT OR REPLACE INTO endings VALUES (?, ?)", [run_id, told.model_dump_json()])
    ending = told.ending
    query = "SELECT engine, record FROM diagnoses WHERE run = ? AND engine != 'rules'"
    # A model's answer was paid for, so it stays, and says that it is older than the ending.
    for engine, record in db.execute(query, [run_id]).fetchall():
        old = Diagnosis.model_validate_json(record)
        if (old.outcome, old.failure) != (ending.outcome, ending.failure):
            warnings = list(dict.fromkeys([*old.warnings, _OUT_OF_DATE]))
            new = old.model_copy(update={**dict(ending), "warnings": warnings}).model_dump_json()
            db.execute("UPDATE diagnoses SET record = ? WHERE run = ? AND engine = ?", [new, run_id, engine])


def tries(db: sqlite3.Connection, task_id: str, *, passed: bool) -> Iterator[Run]:
    """The stored runs of a task that passed, or those that did not, oldest first."""
    query = f"SELECT id FROM runs WHERE task_id = ? AND outcome {'=' if passed else '!='} 'passed'"
    for (run_id,) in db.execute(f"{query} ORDER BY number", [task_id]).fetchall():
        if run := read_run(db, run_id):
            yield run
