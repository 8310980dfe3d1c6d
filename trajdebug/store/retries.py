"""Keeps which run is a retry of which, and how it went."""

from trajdebug.store.core import Store


def link(store: Store, original: str, retry: str, verdict: str, explanation: str) -> None:
    with store.transaction(write=True) as db:
        db.execute(
            "INSERT OR REPLACE INTO retries VALUES (?, ?, ?, ?)", [original, retry, verdict, explanation]
        )


def links(store: Store, run_id: str) -> list[dict[str, str]]:
    """Every link that a run is either end of, oldest first."""
    with store.transaction() as db:
        rows = db.execute(
            "SELECT original, run, verdict, explanation FROM retries "
            "WHERE original = :id OR run = :id ORDER BY rowid",
            {"id": run_id},
        )
        return [dict(zip(("run", "retry", "verdict", "explanation"), row, strict=True)) for row in rows]
