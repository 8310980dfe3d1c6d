"""The store of runs, their diagnoses and the logs they came from."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from trajdebug.config import home
from trajdebug.diagnosis.records import Correction, Diagnosis
from trajdebug.diagnosis.standing import by_standing
from trajdebug.ingest import LogFile, Run, TrajdebugError
from trajdebug.store import backup, corrections, deletion, listing, originals
from trajdebug.store.connection import connect, transaction
from trajdebug.store.listing import RunFilter, StoredRun
from trajdebug.store.rows import DiagnosisRow, RunRow, not_stored, read_run

if TYPE_CHECKING:
    from sqlite_utils import Database

_READ_AHEAD = 50


class Store:
    """One SQLite file, shared safely by threads and programs: each operation opens its own connection."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.path = Path(folder or home()).expanduser().absolute() / "trajdebug.db"

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """One consistent view of the store. A write rolls back on any error."""
        with connect(self.path) as db, transaction(db, write=write):
            yield db

    @contextmanager
    def reading(self) -> Iterator["Database"]:
        """``transaction`` with the conveniences of sqlite-utils, which is slow to import."""
        with self.transaction() as db:
            yield _with_utilities(db)

    @contextmanager
    def writing(self) -> Iterator["Database"]:
        with self.transaction(write=True) as db:
            yield _with_utilities(db)

    def add(
        self, run: Run, diagnosis: Diagnosis, *, original: bytes | None = None, tags: Sequence[str] = ()
    ) -> None:
        """Keep a run, its diagnosis and the log it came from. What is already there is not added again."""
        if not run.id or diagnosis.run != run.id:
            raise TrajdebugError("a run is stored under its id, with a diagnosis of that same run")
        rows = RunRow.of(run), DiagnosisRow.of(diagnosis)
        with self.transaction(write=True) as db:
            for row in rows:
                row.insert(db)
            listing.add_tags(db, [run.id], tags)
            if original:
                log = LogFile.from_bytes(run.file, original)
                identity = originals.log_id(log)
                originals.keep(db, identity, log)
                originals.link(db, identity, run.index, run.id)

    def save_diagnosis(self, diagnosis: Diagnosis) -> None:
        """Keep a diagnosis in place of the same engine's earlier one."""
        with self.transaction(write=True) as db:
            if not DiagnosisRow.of(diagnosis).insert(db):
                raise not_stored(diagnosis.run)

    def run_ids(self, where: RunFilter | None = None) -> list[str]:
        """The ids of the stored runs, newest first."""
        with self.transaction() as db:
            return listing.matching_ids(db, where or RunFilter())

    def runs(self, where: RunFilter | None = None, *, limit: int | None = None) -> list[StoredRun]:
        """The stored runs, newest first. To page, pass a slice of ``run_ids`` as ``RunFilter(ids=...)``."""
        with self.transaction() as db:
            rows = listing.describe(db, listing.matching_ids(db, where or RunFilter())[:limit])
            query = "SELECT run FROM diagnoses GROUP BY run HAVING count(*) > 1"
            contested = {*corrections.corrected_ids(db), *(run_id for (run_id,) in db.execute(query))}
            return [row.answered_by(_standing(db, row.run)) if row.run in contested else row for row in rows]

    def run(self, run_id: str) -> Run:
        with self.transaction() as db:
            if run := read_run(db, run_id):
                return run
        raise not_stored(run_id)

    def iter_runs(self, where: RunFilter | None = None) -> Iterator[Run]:
        """Whole runs, oldest first. Only a few are in memory at once, and no lock is held between them."""
        run_ids = self.run_ids(where)[::-1]
        for start in range(0, len(run_ids), _READ_AHEAD):
            with self.transaction() as db:
                runs = [read_run(db, run_id) for run_id in run_ids[start : start + _READ_AHEAD]]
            yield from filter(None, runs)

    def diagnoses(self, run_id: str) -> list[Diagnosis]:
        """A run's diagnoses as the engines gave them, the model's first and the rules' last."""
        with self.transaction() as db:
            return _diagnoses(db, run_id)

    def diagnosis(self, run_id: str) -> Diagnosis:
        """The diagnosis to act on: the one that stands once any correction has been applied to each."""
        with self.transaction() as db:
            return _standing(db, run_id)

    def corrected(self, diagnosis: Diagnosis) -> Diagnosis:
        """An engine's diagnosis with the run's correction applied, if it has one."""
        with self.transaction() as db:
            return _corrected(db, diagnosis)

    def correct(self, run_id: str, correction: Correction) -> None:
        """Keep a person's correction in place of the earlier one. An empty one takes it back."""
        with self.transaction(write=True) as db:
            corrections.write(db, run_id, correction)

    def corrected_ids(self) -> list[str]:
        with self.transaction() as db:
            return corrections.corrected_ids(db)

    def original(self, run_id: str) -> bytes | None:
        """The log that a run was read from, byte for byte unless another of its runs was deleted."""
        with self.transaction() as db:
            row = db.execute("SELECT log FROM log_runs WHERE run = ? ORDER BY rowid", [run_id]).fetchone()
            return b"".join(originals.parts(db, row[0])) if row else None

    def tag(self, run_ids: Sequence[str], tags: Sequence[str]) -> None:
        with self.transaction(write=True) as db:
            listing.add_tags(db, run_ids, tags)

    def untag(self, run_ids: Sequence[str], tags: Sequence[str]) -> None:
        pairs = [(run_id, tag) for tag in listing.as_tags(tags) for run_id in run_ids]
        with self.transaction(write=True) as db:
            db.executemany("DELETE FROM tags WHERE run = ? AND tag = ?", pairs)

    def tags(self) -> list[str]:
        """The tags in use, in the order that they were first given."""
        with self.transaction() as db:
            return [tag for (tag,) in db.execute("SELECT tag FROM tags GROUP BY tag ORDER BY min(rowid)")]

    def counts(self, field: Literal["tag", "outcome", "format", "model"]) -> dict[str, int]:
        """The number of runs for each value of a field, commonest first."""
        table = {"tag": "tags", "outcome": "runs", "format": "runs", "model": "runs"}[field]
        query = f"SELECT {field}, count(*) FROM {table} WHERE {field} != '' GROUP BY 1 ORDER BY 2 DESC, 1"
        with self.transaction() as db:
            return dict(db.execute(query))

    def delete(self, *run_ids: str) -> int:
        """Remove runs and every copy of their text. This rewrites the file, so give many ids at once."""
        with connect(self.path) as db:
            deleted = deletion.delete_runs(db, run_ids)
            deletion.scrub(db, self.path)
        return deleted

    def check(self) -> None:
        """Read the whole file, and raise StoreError if any of it is damaged."""
        backup.check(self.path)

    def back_up(self, file: str | Path) -> None:
        """Copy the store to a new file. Others may go on using it meanwhile."""
        backup.back_up(self.path, Path(file).expanduser())

    def restore(self, file: str | Path) -> Path | None:
        """Replace the store by a back-up. Returns the file that now holds what the store held before."""
        return backup.restore(self.path, Path(file).expanduser())


def _diagnoses(db: sqlite3.Connection, run_id: str) -> list[Diagnosis]:
    rows = db.execute("SELECT record FROM diagnoses WHERE run = ?", [run_id])
    diagnoses = [Diagnosis.model_validate_json(record) for (record,) in rows]
    return sorted(diagnoses, key=lambda diagnosis: (diagnosis.engine != "model", diagnosis.engine == "rules"))


def _standing(db: sqlite3.Connection, run_id: str) -> Diagnosis:
    if diagnoses := _diagnoses(db, run_id):
        return by_standing(_corrected(db, diagnosis) for diagnosis in diagnoses)[0]
    raise not_stored(run_id)


def _corrected(db: sqlite3.Connection, diagnosis: Diagnosis) -> Diagnosis:
    correction = corrections.read(db, diagnosis.run)
    if correction is None or (run := read_run(db, diagnosis.run)) is None:
        return diagnosis
    from trajdebug.diagnosis.corrections import apply_correction

    return apply_correction(run, diagnosis, correction)


def _with_utilities(db: sqlite3.Connection) -> "Database":
    from sqlite_utils import Database

    return Database(db, execute_plugins=False)
