"""Opening the store, and keeping runs and their diagnoses in it."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.config import home
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Outcome, Record, Run, TrajdebugError
from trajdebug.store.migrations import migrate
from trajdebug.text import one_line

if TYPE_CHECKING:
    from sqlite_utils import Database


class StoredRun(Record):
    """A line of the list of runs."""

    run: str
    file: str
    format: str
    task: str
    outcome: Outcome
    steps: int
    stored_at: str
    critical: int | None = None
    summary: str | None = None


class Store:
    """Safe to share between threads: each operation opens its own connection."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.path = Path(folder or home()) / "trajdebug.db"

    @contextmanager
    def reading(self) -> Iterator["Database"]:
        from sqlite_utils import Database

        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(Database(self.path)) as db:
            db.enable_wal()
            db.execute("PRAGMA foreign_keys = ON")
            migrate(db)
            yield db

    @contextmanager
    def writing(self) -> Iterator["Database"]:
        """One transaction, which takes the write lock at once and rolls back on any error."""
        with self.reading() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def add(self, run: Run, diagnosis: Diagnosis, *, original: bytes | None = None) -> None:
        """Keep a run, its diagnosis and the log it came from. What is already there is not added again."""
        log = hashlib.sha256(original).hexdigest() if original else None
        row = (run.id, log, run.file, run.format, one_line(run.task, 300), run.outcome, len(run.steps))
        with self.writing() as db:
            if original and not db.execute("SELECT 1 FROM logs WHERE id = ?", [log]).fetchone():
                db.execute("INSERT INTO logs VALUES (?, ?, ?)", [log, run.file, zlib.compress(original)])
            db.execute(
                "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [*row, datetime.now(UTC).isoformat(timespec="seconds"), run.model_dump_json()],
            )
        self.save_diagnosis(diagnosis)

    def save_diagnosis(self, diagnosis: Diagnosis) -> None:
        """Keep a diagnosis in place of the same engine's earlier one."""
        critical = diagnosis.critical
        answer = (critical.step, critical.summary) if critical else (None, None)
        with self.writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO diagnoses VALUES (?, ?, ?, ?, ?)",
                [diagnosis.run, diagnosis.engine, *answer, diagnosis.model_dump_json()],
            )

    def runs(self) -> list[StoredRun]:
        """The stored runs, newest first."""
        with self.reading() as db:
            rows = db.query(
                """SELECT id AS run, file, format, task, outcome, steps, stored_at, critical, summary
                FROM runs LEFT JOIN diagnoses ON run = id AND engine = 'rules' ORDER BY runs.rowid DESC"""
            )
            return [StoredRun(**row) for row in rows]

    def run(self, run_id: str) -> Run:
        with self.reading() as db:
            row = db.execute("SELECT record FROM runs WHERE id = ?", [run_id]).fetchone()
        if row is None:
            raise TrajdebugError(f"{run_id}: no such run is stored")
        return Run.model_validate_json(row[0])

    def diagnoses(self, run_id: str) -> list[Diagnosis]:
        """A run's diagnoses, the model's before the rules'."""
        with self.reading() as db:
            rows = db.execute("SELECT record FROM diagnoses WHERE run = ? ORDER BY engine", [run_id])
            return [Diagnosis.model_validate_json(record) for (record,) in rows]

    def diagnosis(self, run_id: str) -> Diagnosis:
        """The diagnosis to act on: the model's if there is one, else the rules'."""
        if diagnoses := self.diagnoses(run_id):
            return diagnoses[0]
        raise TrajdebugError(f"{run_id}: no such run is stored")

    def original(self, run_id: str) -> bytes | None:
        """The log that a run was read from, byte for byte."""
        with self.reading() as db:
            row = db.execute(
                "SELECT content FROM logs JOIN runs ON log = logs.id WHERE runs.id = ?", [run_id]
            ).fetchone()
        return zlib.decompress(row[0]) if row else None

    def delete(self, run_id: str) -> None:
        with self.writing() as db:
            db.execute("DELETE FROM runs WHERE id = ?", [run_id])
            db.execute("DELETE FROM logs WHERE NOT EXISTS (SELECT 1 FROM runs WHERE log = logs.id)")
