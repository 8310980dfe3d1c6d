"""What a batch asks of the store: what is done already, and room for the rest."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from trajdebug.ingest import LogFile, Run
from trajdebug.store import endings, listing, originals, sessions, summaries
from trajdebug.store.connection import connect, transaction
from trajdebug.store.core import Store
from trajdebug.store.rows import DiagnosisRow, RunRow

_DONE = "SELECT id, format, calls, record FROM runs JOIN diagnoses ON run = id AND recipe = ?"


class Done(NamedTuple):
    """A stored run that needs no new diagnosis."""

    run: str
    format: str
    calls: int
    diagnosis: str


class Rows(NamedTuple):
    """All that is stored of one run."""

    run: RunRow
    diagnosis: DiagnosisRow
    summary: summaries.Summary
    told: endings.Told | None = None
    has_grown: bool = False


class Intake:
    """One batch's connection. ``recipe`` tells the diagnoses that it would make from all others."""

    def __init__(self, db: sqlite3.Connection, recipe: str) -> None:
        self._db = db
        self._recipe = recipe
        self.sessions = sessions.Sessions(db)

    def done_run(self, run_id: str, case: str = "") -> Done | None:
        """``case`` is a digest of what the diagnosis is to know beyond the log."""
        row = self._db.execute(f"{_DONE} WHERE id = ?", [self._recipe + case, run_id]).fetchone()
        return Done(*row) if row else None

    def knew(self, run_id: str, case: str) -> bool:
        """Whether the run was diagnosed with this knowledge, under any settings."""
        query = "SELECT 1 FROM diagnoses WHERE run = ? AND instr(recipe, ?)"
        return bool(self._db.execute(query, [run_id, case]).fetchone())

    def holds(self, run_id: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM runs WHERE id = ?", [run_id]).fetchone())

    def told(self, run_id: str) -> endings.Told | None:
        return endings.read(self._db, run_id)

    def tries(self, task_id: str, *, passed: bool) -> Iterator[Run]:
        return endings.tries(self._db, task_id, passed=passed)

    def has_read(self, log: LogFile) -> bool:
        """Whether all the runs of a log are stored, as these settings read them."""
        query = "SELECT 1 FROM logs WHERE id = ? AND recipe = ?"
        return bool(self._db.execute(query, [originals.log_id(log), self._recipe]).fetchone())

    def done_log(self, log: str) -> list[str]:
        """The ids of a log's runs, if it was read whole and each still has its diagnosis. Else nothing."""
        rows = self._db.execute(
            """SELECT run, EXISTS (SELECT 1 FROM diagnoses WHERE run = log_runs.run AND recipe = ?1)
            FROM logs JOIN log_runs ON log = id WHERE id = ?2 AND recipe = ?1 ORDER BY position""",
            [self._recipe, log],
        ).fetchall()
        return [run_id for run_id, _ in rows] if all(diagnosed for _, diagnosed in rows) else []

    def writing(self) -> AbstractContextManager[None]:
        return transaction(self._db, write=True)

    def is_outgrown(self, rows: Rows) -> bool:
        return sessions.is_outgrown(self._db, rows.run)

    def add_run(self, rows: Rows) -> None:
        if rows.has_grown:
            sessions.forget_shorter(self._db, rows.run.id)
        rows.run.insert(self._db)
        rows.diagnosis.insert(self._db)
        if rows.told:
            endings.write(self._db, rows.run.id, rows.told)
        if summaries.rules_have_the_last_word(self._db, rows.run.id):
            rows.summary.insert(self._db)

    def add_log(self, identity: str, log: LogFile, format: str | None, runs: dict[int, str]) -> None:
        """Keep a log, and note the positions in it of these stored runs."""
        originals.keep(self._db, identity, log, format)
        for position, run_id in runs.items():
            originals.link(self._db, identity, position, run_id)

    def finish_log(self, identity: str, runs: int) -> None:
        """Mark a log as done, unless one of its runs was deleted while it was being read."""
        self._db.execute(
            """UPDATE logs SET recipe = ?1
            WHERE id = ?2 AND ?3 = (SELECT count(*) FROM log_runs WHERE log = ?2)""",
            [self._recipe, identity, runs],
        )

    def tag(self, run_ids: Sequence[str], tags: Sequence[str]) -> None:
        listing.add_tags(self._db, run_ids, tags)


@contextmanager
def open_intake(store: Store, recipe: str) -> Iterator[Intake]:
    with connect(store.path) as db:
        # A commit still survives a crash. A power cut may undo the last few, but damages nothing.
        db.execute("PRAGMA synchronous = NORMAL")
        yield Intake(db, recipe)
