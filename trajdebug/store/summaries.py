"""The row of facts that each run adds to the patterns."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from trajdebug import __version__


class Summary(NamedTuple):
    run: str
    task_id: str
    repaired: int
    dormant: int
    costly: int
    active: int
    mistake: str | None = None
    critical: int | None = None
    basis: str | None = None
    summary: str | None = None
    actor: str | None = None
    tool: str | None = None
    kind: str | None = None
    detector: str | None = None

    def insert(self, db: sqlite3.Connection) -> None:
        values = (*self, __version__)
        db.execute(f"INSERT OR REPLACE INTO summaries VALUES ({', '.join('?' * len(values))})", values)


COLUMNS = ("run", "file", "task", "outcome", "model", "steps", "tags", *Summary._fields[1:])


def rules_have_the_last_word(db: sqlite3.Connection, run_id: str) -> bool:
    """Whether neither a model nor a person has answered for this run."""
    query = """SELECT 1 FROM diagnoses WHERE run = ?1 AND engine != 'rules'
        UNION ALL SELECT 1 FROM corrections WHERE run = ?1"""
    return not db.execute(query, [run_id]).fetchone()


def lacking(db: sqlite3.Connection, run_ids: Sequence[str]) -> list[str]:
    rows = db.execute(
        """SELECT id FROM runs WHERE id IN (SELECT value FROM json_each(?))
        AND NOT EXISTS (SELECT 1 FROM summaries WHERE run = id AND version = ?)""",
        [json.dumps(list(run_ids)), __version__],
    )
    return [run_id for (run_id,) in rows]


def table(db: sqlite3.Connection, run_ids: Sequence[str]) -> list[tuple[Any, ...]]:
    """Rows of ``COLUMNS``, oldest run first."""
    return db.execute(
        f"""SELECT {", ".join(COLUMNS)} FROM summaries JOIN (
            SELECT number, id, file, task, outcome, model, steps,
                (SELECT group_concat(tag, ', ') FROM tags WHERE run = id) AS tags FROM runs
        ) ON run = id WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number""",
        [json.dumps(list(run_ids))],
    ).fetchall()
