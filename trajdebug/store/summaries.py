"""The row of facts that each run adds to the lessons and patterns."""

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
    parts: str
    """What it gives to lessons, as JSON."""
    assertion: str | None = None
    critical: int | None = None
    basis: str | None = None
    summary: str | None = None
    actor: str | None = None
    tool: str | None = None
    kind: str | None = None
    detector: str | None = None

    def insert(self, db: sqlite3.Connection) -> None:
        columns, values = ", ".join([*self._fields, "version"]), (*self, __version__)
        db.execute(
            f"INSERT OR REPLACE INTO summaries ({columns}) VALUES ({', '.join('?' * len(values))})", values
        )


_OF_RUNS = ("file", "task", "outcome", "failure", "failure_summary", "model", "steps")
_OWN = [field for field in Summary._fields[1:] if field != "parts"]
COLUMNS = ("run", *_OF_RUNS, "task_name", "tags", *_OWN)


def rules_have_the_last_word(db: sqlite3.Connection, run_id: str) -> bool:
    """Whether neither a model nor a person has answered for this run."""
    query = """SELECT 1 FROM diagnoses WHERE run = ?1 AND engine != 'rules'
        UNION ALL SELECT 1 FROM corrections WHERE run = ?1"""
    return not db.execute(query, [run_id]).fetchone()


def lacking(db: sqlite3.Connection, run_ids: Sequence[str] | None = None) -> list[str]:
    among = "" if run_ids is None else "AND id IN (SELECT value FROM json_each(?))"
    rows = db.execute(
        f"""SELECT id FROM runs WHERE NOT EXISTS (SELECT 1 FROM summaries WHERE run = id AND version = ?)
        AND EXISTS (SELECT 1 FROM diagnoses WHERE run = id) {among}""",
        [__version__, *([] if run_ids is None else [json.dumps(list(run_ids))])],
    )
    return [run_id for (run_id,) in rows]


def table(
    db: sqlite3.Connection, run_ids: Sequence[str], unstored: Sequence[Summary]
) -> list[tuple[Any, ...]]:
    """Rows of ``COLUMNS``, oldest run first."""
    fresh = {summary.run: [getattr(summary, field) for field in _OWN] for summary in unstored}
    rows = db.execute(
        f"""SELECT id, {", ".join(_OF_RUNS)}, runs.task_id,
        (SELECT group_concat(tag, ', ') FROM tags WHERE run = id),
        {", ".join(f"summaries.{field}" for field in _OWN)} FROM runs LEFT JOIN summaries ON run = id
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number""",
        [json.dumps(list(run_ids))],
    )
    filled = ((*row[: -len(_OWN)], *fresh.get(row[0], row[-len(_OWN) :])) for row in rows)
    return [row for row in filled if row[-len(_OWN)] is not None]
