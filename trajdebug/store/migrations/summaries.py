"""What patterns are counted from: a small row a run, dropped whenever the run's answer changes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_summaries(db: "Database") -> None:
    db.execute(
        """CREATE TABLE summaries (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    task_id TEXT NOT NULL,  -- digest of the whole task
    repaired INTEGER NOT NULL,  -- errors in each state
    dormant INTEGER NOT NULL,
    costly INTEGER NOT NULL,
    active INTEGER NOT NULL,
    mistake TEXT,  -- this and the next columns describe the critical step, if there is one
    critical INTEGER,
    basis TEXT,
    summary TEXT,
    actor TEXT,
    tool TEXT,
    kind TEXT,
    detector TEXT,
    version TEXT NOT NULL  -- the release that grouped it
)"""
    )
    for event in ("insert", "update"):  # a correction updates the diagnoses too
        db.execute(
            f"CREATE TRIGGER drop_summary_on_{event} AFTER {event.upper()} ON diagnoses "
            "BEGIN DELETE FROM summaries WHERE run = NEW.run; END"
        )
