"""Each run's task id and failure, and what was told of its end from outside its log."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_endings(db: "Database") -> None:
    db.executescript(
        """
ALTER TABLE runs ADD COLUMN task_id TEXT;
ALTER TABLE runs ADD COLUMN failure TEXT;
ALTER TABLE runs ADD COLUMN failure_summary TEXT;
CREATE INDEX runs_by_task ON runs (task_id, outcome);
CREATE TABLE endings (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record TEXT NOT NULL  -- JSON
);
"""
    )
