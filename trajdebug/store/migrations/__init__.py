"""The store's schema, as an append-only list of steps. A released step is never changed."""

from typing import TYPE_CHECKING

from trajdebug.store.migrations import runs

if TYPE_CHECKING:
    from sqlite_utils import Database

STEPS = [
    runs.create_runs,
]


def migrate(db: "Database") -> None:
    from sqlite_utils import Migrations

    migrations = Migrations("trajdebug")
    for step in STEPS:
        migrations()(step)
    migrations.apply(db)
