"""Model replies, kept so that an interrupted job resumes and a repeat costs nothing."""

from trajdebug.diagnosis.records import Spending
from trajdebug.store.core import Store


def cached_reply(store: Store, run: str, key: str) -> tuple[str, Spending] | None:
    """A reply, and what it once cost."""
    if not store.path.exists():
        return None
    with store.transaction() as db:
        row = db.execute(
            "SELECT content, spending FROM replies WHERE run = ? AND key = ?", [run, key]
        ).fetchone()
    return (row[0], Spending.model_validate_json(row[1])) if row else None


def forget_reply(store: Store, run: str, key: str) -> None:
    with store.transaction(write=True) as db:
        db.execute("DELETE FROM replies WHERE run = ? AND key = ?", [run, key])


def cache_reply(store: Store, run: str, key: str, content: str, spending: Spending) -> None:
    with store.transaction(write=True) as db:
        db.execute(
            "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)",
            [key, run, content, spending.model_dump_json()],
        )
