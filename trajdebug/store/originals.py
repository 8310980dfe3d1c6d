"""The logs that runs were read from, kept byte for byte and in parts, so that none has to fit in memory."""

import hashlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.ingest import LogFile
from trajdebug.store.rows import compress, decompress

_PART_BYTES = 4 << 20


class KeptLog(NamedTuple):
    id: str
    name: str
    format: str | None


def log_id(log: LogFile) -> str:
    digest = hashlib.sha256()
    for part in _split(log):
        digest.update(part)
    return digest.hexdigest()


def keep(db: sqlite3.Connection, identity: str, log: LogFile, format: str | None = None) -> None:
    if db.execute("INSERT OR IGNORE INTO logs VALUES (?, ?, ?, NULL)", [identity, log.name, format]).rowcount:
        rows = ((identity, number, compress(part)) for number, part in enumerate(_split(log)))
        db.executemany("INSERT INTO log_parts VALUES (?, ?, ?)", rows)


def link(db: sqlite3.Connection, identity: str, position: int, run_id: str) -> None:
    db.execute(
        "INSERT OR IGNORE INTO log_runs SELECT ?, ?, id FROM runs WHERE id = ?", [identity, position, run_id]
    )


def parts(db: sqlite3.Connection, identity: str) -> Iterator[bytes]:
    for (content,) in db.execute("SELECT content FROM log_parts WHERE log = ? ORDER BY part", [identity]):
        yield decompress(content)


def kept_logs(db: sqlite3.Connection) -> list[KeptLog]:
    return [KeptLog(*row) for row in db.execute("SELECT id, name, format FROM logs ORDER BY rowid")]


def runs_in(db: sqlite3.Connection, identity: str) -> list[tuple[int, str]]:
    """The (position, id) of each run that any release has read from a log."""
    return db.execute("SELECT position, run FROM log_runs WHERE log = ?", [identity]).fetchall()


def supersede(db: sqlite3.Connection, identity: str, old: str, new: str | None) -> None:
    """Hand an old reading's tags to the new one, and let it be deleted without touching the log."""
    if new:
        db.execute("INSERT OR IGNORE INTO tags SELECT ?, tag FROM tags WHERE run = ?", [new, old])
    db.execute("DELETE FROM log_runs WHERE log = ? AND run = ?", [identity, old])


def _split(log: LogFile) -> Iterator[bytes]:
    with log.open() as stream:
        while part := stream.read(_PART_BYTES):
            yield part
