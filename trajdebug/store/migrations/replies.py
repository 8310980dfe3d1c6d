"""The cache of model replies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_replies(db: "Database") -> None:
    # No foreign key: a reply is kept as it arrives, which may be before its run is stored.
    db.execute(
        """CREATE TABLE replies (
            key TEXT NOT NULL, run TEXT NOT NULL, content TEXT NOT NULL, spending TEXT NOT NULL,
            PRIMARY KEY (run, key))"""
    )
