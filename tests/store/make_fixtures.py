"""Writes the schema snapshot, and this release's fixture store if there is none yet.

    python -m tests.store.make_fixtures

Run it after adding a migration. A fixture of an earlier release is never made again.
"""

import sqlite3
from contextlib import closing

from trajdebug.store import migrations


def snapshot() -> str:
    """The SQL that gives an empty database what the migrations would."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        migrations.apply_steps(db)
        schema = db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name != 'sqlite_sequence'")
        statements = [sql for (sql,) in schema]
    steps = ",\n".join(f"('{migrations.SET}', '{step.__name__}', datetime())" for step in migrations.STEPS)
    statements.append(f"INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES\n{steps}")
    heading = "-- Generated from the migrations by `python -m tests.store.make_fixtures`. Do not edit.\n\n"
    return heading + ";\n\n".join(statements) + ";\n"


if __name__ == "__main__":
    migrations.SNAPSHOT.write_text(snapshot(), encoding="utf-8")
