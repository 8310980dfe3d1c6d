"""Checking a store, copying it while it is in use, and bringing a copy back."""

from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

from trajdebug.store.connection import (
    DamagedRecord,
    StoreError,
    UnusableStore,
    check_version,
    connect,
    create_private,
    open_as_it_is,
    worded_errors,
)
from trajdebug.store.rows import decompress

_COMPRESSED = {"run_records": "record", "search_texts": "text", "log_parts": "content"}


def check(path: Path) -> None:
    """Raise StoreError unless every page and every checksum of the file is sound."""
    if not path.is_file():
        raise StoreError(f"{path}: no such file")
    with worded_errors(path), closing(open_as_it_is(path)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise UnusableStore(f"{path}: the file is empty")
        check_version(db, path)
        if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamagedRecord
        for table, column in _COMPRESSED.items():
            for (packed,) in db.execute(f"SELECT {column} FROM {table}"):
                decompress(packed)


def back_up(path: Path, target: Path) -> None:
    """The copy gets its name only once it is whole and checked."""
    if target.exists():
        raise StoreError(f"{target}: this exists already; choose a new name for the back-up")
    check(path)
    partial = target.with_name(f"{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        create_private(partial)
        with worded_errors(target), closing(open_as_it_is(path)) as db:
            db.execute("VACUUM INTO ?", [str(partial.absolute())])
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def restore(path: Path, source: Path) -> Path | None:
    """Make the store equal to a back-up. Returns where its former content was put."""
    check(source)
    if path.exists() and source.samefile(path):
        raise StoreError(f"{source}: this is the store itself, not a back-up")
    former = _set_aside(path) if path.exists() else None
    # Writing through SQLite, not over the file, is safe while the app has the store open.
    with connect(path) as db, closing(open_as_it_is(source)) as copy:
        copy.backup(db)
    return former


def _set_aside(path: Path) -> Path:
    stem = f"{path.stem}-before-restore-{datetime.now():%Y%m%d}"
    former = next(name for number in count(1) if not (name := path.with_name(f"{stem}-{number}.db")).exists())
    try:
        back_up(path, former)
    except UnusableStore:
        for suffix in ("-shm", "-wal", ""):
            if (part := Path(f"{path}{suffix}")).exists():
                part.replace(f"{former}{suffix}")
    return former
