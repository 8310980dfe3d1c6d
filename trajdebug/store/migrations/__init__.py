"""The store's schema, as an append-only list of steps. A released step is never changed.

A table that holds anything taken from a run names it in a column ``run``, and loses those rows with it.
"""

import sqlite3
from pathlib import Path

from trajdebug.store.migrations import (
    corrections,
    endings,
    experience,
    lessons,
    replays,
    replies,
    retries,
    runs,
    summaries,
)

SET = "trajdebug"
SNAPSHOT = Path(__file__).with_name("schema.sql")

STEPS = [
    runs.create_runs,
    retries.create_retries,
    replies.create_replies,
    lessons.create_lessons,
    corrections.create_corrections,
    summaries.create_summaries,
    experience.create_experience,
    endings.create_endings,
    lessons.build_lessons_on_reading,
    replays.create_replays,
]


def names() -> set[str]:
    return {step.__name__ for step in STEPS}


def applied(db: sqlite3.Connection) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = '_sqlite_migrations'").fetchone():
        return set()
    return {
        name for (name,) in db.execute("SELECT name FROM _sqlite_migrations WHERE migration_set = ?", [SET])
    }


def migrate(db: sqlite3.Connection) -> None:
    """Bring the schema up to date, inside the caller's transaction.

    A new store starts from a snapshot of the steps' result, which spares a first run the slow import.
    """
    if not applied(db):
        for statement in SNAPSHOT.read_text(encoding="utf-8").split(";\n\n"):
            db.execute(statement)
    if applied(db) != names():
        apply_steps(db)


def apply_steps(db: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations

    migrations = Migrations(SET)
    for step in STEPS:
        migrations()(step)
    migrations.apply(Database(db, execute_plugins=False))
