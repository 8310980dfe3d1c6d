"""Logs, the runs read from them, their diagnoses and their tags."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_runs(db: "Database") -> None:
    db.executescript(
        """
CREATE TABLE runs (
    number INTEGER PRIMARY KEY,  -- order of arrival
    id TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL,
    format TEXT NOT NULL,
    task TEXT NOT NULL,  -- its first words
    outcome TEXT NOT NULL,
    model TEXT,
    steps INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    stored_at TEXT NOT NULL
);
CREATE TABLE run_records (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record BLOB NOT NULL  -- JSON, Zstandard
);
CREATE TABLE search_texts (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    text BLOB NOT NULL  -- case-folded, Zstandard
);
CREATE TABLE diagnoses (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    engine TEXT NOT NULL,
    recipe TEXT NOT NULL,  -- digest of the versions and settings that made it
    critical INTEGER,
    confidence REAL,
    basis TEXT,
    summary TEXT,
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, engine)
);
CREATE TABLE tags (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (run, tag)
);
CREATE INDEX tags_by_tag ON tags (tag);
CREATE TABLE logs (
    id TEXT PRIMARY KEY,  -- SHA-256 of the bytes
    name TEXT NOT NULL,
    format TEXT,  -- only where the user chose it
    recipe TEXT  -- set once all of it was read and diagnosed without an error
);
CREATE TABLE log_parts (
    log TEXT NOT NULL REFERENCES logs(id) ON DELETE CASCADE,
    part INTEGER NOT NULL,
    content BLOB NOT NULL,  -- Zstandard
    PRIMARY KEY (log, part)
);
CREATE TABLE log_runs (
    log TEXT NOT NULL REFERENCES logs(id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    PRIMARY KEY (log, run)
);
CREATE INDEX log_runs_by_run ON log_runs (run);
"""
    )
