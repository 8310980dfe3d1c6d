"""The results of replaying a run, and the trials behind them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_replays(db: "Database") -> None:
    db.executescript(
        """
CREATE TABLE replays (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, kind, key)
);
CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    record TEXT NOT NULL,  -- JSON
    log BLOB NOT NULL  -- Zstandard
);
CREATE INDEX trials_by_run ON trials (run, key);
"""
    )
