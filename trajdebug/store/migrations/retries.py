"""Links from a run to the later attempts at it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_retries(db: "Database") -> None:
    db.execute(
        """CREATE TABLE retries (
            original TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
            run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
            verdict TEXT NOT NULL, explanation TEXT NOT NULL, PRIMARY KEY (original, run))"""
    )
    db.execute("CREATE INDEX retries_by_run ON retries (run)")
