"""What foresight has read from the stored runs. It can all be read again from them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_experience(db: "Database") -> None:
    db.executescript(
        """
CREATE TABLE observed_runs (run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE);
CREATE TABLE observed_calls (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    record TEXT NOT NULL  -- JSON
);
CREATE INDEX observed_calls_by_run ON observed_calls (run);
CREATE INDEX observed_calls_by_tool ON observed_calls (tool);
CREATE TABLE observed_tools (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    record TEXT NOT NULL  -- JSON: the declaration
);
CREATE INDEX observed_tools_by_run ON observed_tools (run);
CREATE INDEX observed_tools_by_tool ON observed_tools (tool);
"""
    )
