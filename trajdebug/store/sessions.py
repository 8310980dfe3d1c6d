"""A session grows after it is imported. It stays one run, under the id that it first had."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.ingest import Run
from trajdebug.store.rows import LONGEST_TASK, RunRow, unpack_run
from trajdebug.text import one_line


class _Copy(NamedTuple):
    id: str
    steps: int
    pieces: list[int]
    """All that was said and called, as hashes. Results are left out, since they may come in late."""

    @classmethod
    def of(cls, run: Run) -> "_Copy":
        pieces = [
            hash((step.step, name, text))
            for step in run.steps
            for name, text in step.fields()
            if not name.endswith(("result", "error"))
        ]
        return cls(run.id, len(run.steps), pieces)

    def continues(self, other: "_Copy") -> bool:
        # The other's last words may have been saved while they were still being written.
        settled = other.pieces[:-1] if self.steps > other.steps else other.pieces
        return self.pieces[: len(settled)] == settled


class Sessions:
    """Knows the stored sessions, and those of a batch that are not stored yet."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._seen: dict[tuple[str, str, int], list[_Copy]] = {}

    def id_for(self, run: Run) -> str:
        """The id of a longer or shorter copy of this session, else its own.

        Corrections name steps, so a session whose earlier steps have changed is another run.
        """
        if not run.session or run.task_id:
            return run.id
        key, own = (run.format, run.session, hash(run.task)), _Copy.of(run)
        if key not in self._seen:
            self._seen[key] = list(self._stored(run))
        copies = self._seen[key]
        for place, copy in sorted(enumerate(copies), key=lambda pair: pair[1].id != run.id):
            if own.continues(copy):
                copies[place] = own._replace(id=copy.id)
                return copy.id
            if copy.continues(own):
                return copy.id
        copies.append(own)
        return run.id

    def _stored(self, run: Run) -> Iterator[_Copy]:
        query = "SELECT record FROM runs JOIN run_records ON run = id WHERE format = ? AND task = ?"
        for (record,) in self._db.execute(query, [run.format, one_line(run.task, LONGEST_TASK)]).fetchall():
            other = unpack_run(record)
            if (other.session, other.task, other.task_id) == (run.session, run.task, None):
                yield _Copy.of(other)


def is_outgrown(db: sqlite3.Connection, row: RunRow) -> bool:
    """Whether the store holds a longer copy."""
    query = "SELECT 1 FROM runs WHERE id = ? AND (steps, calls) > (?, ?)"
    return bool(db.execute(query, [row.id, row.steps, row.calls]).fetchone())


def forget_shorter(db: sqlite3.Connection, run_id: str) -> None:
    """Drop the earlier log of a session, and what was worked out from it. What people added stays."""
    logs = db.execute("SELECT log FROM log_runs WHERE run = ?", [run_id]).fetchall()
    for table in ("log_runs", "summaries", "observed_calls", "observed_tools", "observed_runs"):
        db.execute(f"DELETE FROM {table} WHERE run = ?", [run_id])
    db.executemany("UPDATE logs SET recipe = NULL WHERE id = ?", logs)
    db.executemany(
        "DELETE FROM logs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM log_runs WHERE log = ?1)", logs
    )
