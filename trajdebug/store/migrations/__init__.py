"""The store's schema, as an append-only list of steps. A released step is never changed.

A table that holds anything taken from a run names it in a column ``run``, and loses those rows with it.
"""

import sqlite3

from trajdebug.store.migrations import corrections, lessons, replies, retries, runs, summaries

SET = "trajdebug"

STEPS = [
    runs.create_runs,
    retries.create_retries,
    replies.create_replies,
    lessons.create_lessons,
    corrections.create_corrections,
    summaries.create_summaries,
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
    """Apply the pending steps, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations

    migrations = Migrations(SET)
    for step in STEPS:
        migrations()(step)
    migrations.apply(Database(db, execute_plugins=False))
