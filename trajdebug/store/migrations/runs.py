"""Logs, the runs read from them, and their diagnoses."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_runs(db: "Database") -> None:
    db.execute("CREATE TABLE logs (id TEXT PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL)")
    db.execute(
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY, log TEXT REFERENCES logs(id), file TEXT NOT NULL, format TEXT NOT NULL,
            task TEXT NOT NULL, outcome TEXT NOT NULL, steps INTEGER NOT NULL, stored_at TEXT NOT NULL,
            record TEXT NOT NULL)"""
    )
    db.execute(
        """CREATE TABLE diagnoses (
            run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE, engine TEXT NOT NULL,
            critical INTEGER, summary TEXT, record TEXT NOT NULL, PRIMARY KEY (run, engine))"""
    )
