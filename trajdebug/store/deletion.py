"""Deleting runs so that none of their text stays in the store's files."""

import json
import sqlite3
from collections.abc import Collection
from pathlib import Path

from trajdebug.ingest import LogFile, dump_run
from trajdebug.store import originals
from trajdebug.store.connection import StoreError, transaction
from trajdebug.store.rows import unpack_run


def delete_runs(db: sqlite3.Connection, run_ids: Collection[str]) -> int:
    """Delete the runs, all that was taken from them, and their share of the kept logs."""
    chosen = [json.dumps(list(run_ids))]
    among = "IN (SELECT value FROM json_each(?))"
    with transaction(db, write=True):
        logs = db.execute(f"SELECT DISTINCT log FROM log_runs WHERE run {among}", chosen).fetchall()
        for table in tables_of_runs(db):
            db.execute(f'DELETE FROM "{table}" WHERE run {among}', chosen)
        deleted = db.execute(f"DELETE FROM runs WHERE id {among}", chosen).rowcount
        for (log,) in logs:
            _replace_by_remaining_runs(db, log)
    return deleted


def tables_of_runs(db: sqlite3.Connection) -> list[str]:
    rows = db.execute(
        """SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND columns.name = 'run'"""
    )
    return [name for (name,) in rows]


def scrub(db: sqlite3.Connection, path: Path) -> None:
    """Rewrite the file and empty the write-ahead log: both hold stale copies of deleted rows."""
    try:
        db.execute("VACUUM")
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"{path}: deleted, but the file could not be rewritten to wipe it ({error})"
        ) from error
    finally:
        blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise StoreError(
            f"{path}: deleted, but a copy stays on disk until other programs have closed the store"
        )


def _replace_by_remaining_runs(db: sqlite3.Connection, log: str) -> None:
    """One run cannot be cut out of a log of any format, so the others are written in the product's own."""
    (name,) = db.execute("SELECT name FROM logs WHERE id = ?", [log]).fetchone()
    remaining = db.execute(
        "SELECT run, record FROM log_runs JOIN run_records USING (run) WHERE log = ? ORDER BY position", [log]
    ).fetchall()
    db.execute("DELETE FROM logs WHERE id = ?", [log])
    if remaining:
        lines = (f"{dump_run(unpack_run(record))}\n".encode() for _, record in remaining)
        replacement = LogFile.from_bytes(name, b"".join(lines))
        identity = originals.log_id(replacement)
        originals.keep(db, identity, replacement)
        for position, (run_id, _) in enumerate(remaining):
            originals.link(db, identity, position, run_id)
