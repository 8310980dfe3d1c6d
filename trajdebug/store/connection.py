"""Opening the database file, and wording what can go wrong with it.

This uses ``sqlite3`` alone: importing sqlite-utils loads pandas, which takes longer than a whole ``analyze``.
"""

import atexit
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from trajdebug.ingest import TrajdebugError
from trajdebug.store import migrations

WAIT_SECONDS = 60

_DAMAGED = (
    "the file is damaged, or is not a store. It was left as it is; "
    "`trajdebug store restore FILE` brings back a sound back-up"
)
_FORBIDDEN = "the store cannot be opened for writing; check its permissions, or set TRAJDEBUG_HOME"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. What was stored before is intact; free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. What was stored before is intact",
    sqlite3.SQLITE_BUSY: f"another program has kept the store locked for {WAIT_SECONDS} s; try again",
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
}


class StoreError(TrajdebugError):
    """The store could not be opened, read or written."""


class UnusableStore(StoreError):
    """The file is damaged, no store at all, or from a newer release."""


class DamagedRecord(Exception):
    """A stored value fails its checksum."""


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to an up-to-date store, which is created if there is none.

    A store that cannot be written can still be read; a write then fails with a worded error.
    """
    with worded_errors(path):
        create_private(path)
        if not is_writable(path):
            with closing(_open_up_to_date(path)) as db:
                yield db
            return
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)) as db:
            outdated = check_version(db, path)
            _enable_wal(db)
            db.execute("PRAGMA secure_delete = ON")
            if outdated:
                with transaction(db, write=True):
                    migrations.migrate(db)
            db.execute("PRAGMA foreign_keys = ON")
            yield db


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """A writer takes its lock at once: one that first reads could not wait for it later."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        db.commit()
    finally:
        db.rollback()


@contextmanager
def worded_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except DamagedRecord as error:
        raise UnusableStore(f"{path}: {_DAMAGED}") from error
    except sqlite3.Error as error:
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise UnusableStore(f"{path}: {_DAMAGED}") from error
        if cause := _CAUSES.get(_code(error)):
            raise StoreError(f"{path}: {cause}") from error
        raise


def check_version(db: sqlite3.Connection, path: Path) -> bool:
    """Whether migrations are pending. Refuses a file that this release must not change."""
    with transaction(db, write=False):
        applied = migrations.applied(db)
        if not applied and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise UnusableStore(f"{path}: this database is not a trajdebug store. It was left as it is")
    if applied - migrations.names():
        raise UnusableStore(
            f"{path}: the store was written by a newer release. It was left as it is; upgrade trajdebug"
        )
    return applied != migrations.names()


def create_private(path: Path) -> None:
    """Logs are private, so only their owner may read the file."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Not touch(): closing any handle on a file drops the SQLite locks of other threads.
            sqlite3.connect(path).close()
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"{path}: the store cannot be created: {error.strerror}") from error


def is_writable(path: Path) -> bool:
    """SQLite writes two more files beside the store."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def open_as_it_is(path: Path) -> sqlite3.Connection:
    """Without creating, migrating or otherwise changing the file."""
    if is_writable(path):
        return _open(path, "mode=rw")
    # Even to read, SQLite would make a write-ahead log, unless told that the file stays as it is.
    return _open(path, "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1")


def _open(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)


def _open_up_to_date(path: Path) -> sqlite3.Connection:
    """A read-only store of an earlier release is read through an upgraded copy."""
    with closing(open_as_it_is(path)) as db:
        outdated = check_version(db, path)
    if not outdated:
        return open_as_it_is(path)
    return _open(Path(_upgraded_copy(path, path.stat().st_mtime_ns).name, path.name), "immutable=1")


@cache
def _upgraded_copy(path: Path, modified: int) -> TemporaryDirectory[str]:
    """A private folder, which is removed when the program ends."""
    folder = TemporaryDirectory(prefix="trajdebug-")
    atexit.register(folder.cleanup)
    with closing(open_as_it_is(path)) as db, closing(_open(Path(folder.name, path.name), "mode=rwc")) as copy:
        db.backup(copy)
        with transaction(copy, write=True):
            migrations.migrate(copy)
    return folder


def _enable_wal(db: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this needs when two programs create the store at once."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _code(error: sqlite3.Error) -> int:
    """The primary result code, without the detail in its upper bits."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
