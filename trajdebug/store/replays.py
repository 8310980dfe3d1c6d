"""Keeps replays and their trials with the run that they test. A trial is no run of its own."""

from typing import Literal

from trajdebug.store.core import Store
from trajdebug.store.rows import compress, decompress

Kind = Literal["step", "end"]


def save_result(store: Store, run: str, kind: Kind, key: str, record: str) -> None:
    with store.transaction(write=True) as db:
        db.execute("INSERT OR REPLACE INTO replays VALUES (?, ?, ?, ?)", [run, kind, key, record])


def results(store: Store, run: str, kind: Kind) -> list[tuple[str, str]]:
    """Keys and records, the latest first."""
    with store.transaction() as db:
        query = "SELECT key, record FROM replays WHERE run = ? AND kind = ? ORDER BY rowid DESC"
        return db.execute(query, [run, kind]).fetchall()


def add_trial(store: Store, run: str, key: str, record: str, log: bytes) -> None:
    with store.transaction(write=True) as db:
        db.execute("INSERT INTO trials VALUES (NULL, ?, ?, ?, ?)", [run, key, record, compress(log)])


def trials(store: Store, run: str, key: str) -> list[str]:
    """Their records, in the order that they ended."""
    with store.transaction() as db:
        rows = db.execute("SELECT record FROM trials WHERE run = ? AND key = ? ORDER BY id", [run, key])
        return [record for (record,) in rows]


def trial_logs(store: Store, run: str, key: str) -> list[tuple[str, bytes]]:
    """Each trial's record, and the log that it wrote."""
    with store.transaction() as db:
        rows = db.execute("SELECT record, log FROM trials WHERE run = ? AND key = ? ORDER BY id", [run, key])
        return [(record, decompress(log)) for record, log in rows]


def forget_trials(store: Store, run: str, key: str) -> None:
    with store.transaction(write=True) as db:
        db.execute("DELETE FROM trials WHERE run = ? AND key = ?", [run, key])
