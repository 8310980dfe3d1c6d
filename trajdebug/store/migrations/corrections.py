"""What people have said of a diagnosis."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_corrections(db: "Database") -> None:
    db.execute(
        """CREATE TABLE corrections (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record TEXT NOT NULL  -- JSON
)"""
    )
