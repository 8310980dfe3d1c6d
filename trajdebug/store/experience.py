"""The SQL of foresight. Records pass through as JSON text."""

from collections.abc import Iterable
from sqlite3 import Connection


def unread_runs(db: Connection, recent: int) -> list[str]:
    """Those of the most recent runs whose calls have not been observed yet, oldest first."""
    rows = db.execute(
        """SELECT id FROM (SELECT id, number FROM runs ORDER BY number DESC LIMIT ?)
        WHERE id NOT IN (SELECT run FROM observed_runs) ORDER BY number""",
        [recent],
    )
    return [run for (run,) in rows]


def save(
    db: Connection, run: str, calls: Iterable[tuple[str, str]], tools: Iterable[tuple[str, str]]
) -> None:
    """Keep (tool, record) pairs, unless the run was deleted or another program was quicker."""
    if db.execute("INSERT OR IGNORE INTO observed_runs SELECT id FROM runs WHERE id = ?", [run]).rowcount:
        db.executemany("INSERT INTO observed_calls VALUES (?, ?, ?)", ((run, *call) for call in calls))
        db.executemany("INSERT INTO observed_tools VALUES (?, ?, ?)", ((run, *tool) for tool in tools))


def observations(db: Connection, tool: str, limit: int) -> list[str]:
    query = "SELECT record FROM observed_calls WHERE tool = ? ORDER BY rowid DESC LIMIT ?"
    return [record for (record,) in db.execute(query, [tool, limit])]


def tools_called(db: Connection) -> set[str]:
    return {tool for (tool,) in db.execute("SELECT DISTINCT tool FROM observed_calls")}


def latest_declarations(db: Connection) -> list[str]:
    query = """SELECT record FROM observed_tools
        WHERE rowid IN (SELECT max(rowid) FROM observed_tools GROUP BY tool)"""
    return [record for (record,) in db.execute(query)]
