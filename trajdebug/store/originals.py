"""The logs that runs were read from, kept byte for byte and in parts, so that none has to fit in memory."""

import hashlib
import sqlite3
from collections.abc import Iterator

from trajdebug.ingest import LogFile
from trajdebug.store.rows import compress, decompress

_PART_BYTES = 4 << 20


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
        "INSERT OR REPLACE INTO log_runs SELECT ?, ?, id FROM runs WHERE id = ?", [identity, position, run_id]
    )


def parts(db: sqlite3.Connection, identity: str) -> Iterator[bytes]:
    for (content,) in db.execute("SELECT content FROM log_parts WHERE log = ? ORDER BY part", [identity]):
        yield decompress(content)


def _split(log: LogFile) -> Iterator[bytes]:
    with log.open() as stream:
        while part := stream.read(_PART_BYTES):
            yield part
