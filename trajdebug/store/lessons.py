"""The SQL of failure memory. Records pass through as JSON text."""

import json
from collections.abc import Collection, Iterable, Mapping
from sqlite3 import Connection
from typing import Literal, NamedTuple


class Part(NamedTuple):
    """What one run, or one imported line, gives to a lesson."""

    lesson: str
    run: str | None
    role: Literal["failed", "passed", "imported"]
    record: str | None = None


class Queued(NamedTuple):
    ticket: int
    run: str
    diagnoses: str
    """Their records, as a JSON list."""
    corrected: bool
    revision: str


def is_current(db: Connection) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM lesson_queue) OR EXISTS (SELECT 1 FROM stale_lessons)"
    return not db.execute(query).fetchone()[0]


def queued(db: Connection, limit: int) -> list[Queued]:
    """The runs whose diagnosis is newer than their part in memory."""
    rows = db.execute(
        """SELECT number, run,
            (SELECT json_group_array(record) FROM diagnoses WHERE run = queue.run),
            EXISTS (SELECT 1 FROM corrections WHERE run = queue.run),
            coalesce((SELECT record FROM snippet_revisions WHERE run = queue.run), '{}')
        FROM lesson_queue AS queue ORDER BY number LIMIT ?""",
        [limit],
    )
    return [Queued(*row) for row in rows]


def replace_parts(db: Connection, ticket: int, run: str, parts: Iterable[Part]) -> None:
    """Does nothing if the run was deleted or queued again while its parts were being made."""
    if db.execute("DELETE FROM lesson_queue WHERE number = ?", [ticket]).rowcount:
        db.execute("DELETE FROM lesson_parts WHERE run = ?", [run])
        db.executemany("INSERT INTO lesson_parts VALUES (?, ?, ?, ?)", parts)


def import_part(db: Connection, lesson: str, record: str) -> bool:
    """Whether it is new."""
    statement = """INSERT INTO lesson_parts SELECT ?1, NULL, 'imported', ?2
        WHERE NOT EXISTS (SELECT 1 FROM lesson_parts WHERE lesson = ?1 AND record = ?2)"""
    return bool(db.execute(statement, [lesson, record]).rowcount)


def parts(db: Connection, lessons: Collection[str]) -> list[Part]:
    """The newest import first, then the runs in the order in which they were stored."""
    rows = db.execute(
        """SELECT lesson, run, role, record FROM lesson_parts LEFT JOIN runs ON runs.id = run
        WHERE lesson IN (SELECT value FROM json_each(?))
        ORDER BY CASE role WHEN 'imported' THEN -lesson_parts.rowid ELSE runs.number END""",
        [json.dumps(list(lessons))],
    )
    return [Part(*row) for row in rows]


def take_stale(db: Connection, limit: int) -> set[str]:
    """Take some of the lessons that must be built again."""
    stale = [row[0] for row in db.execute("SELECT lesson FROM stale_lessons LIMIT ?", [limit]).fetchall()]
    db.executemany("DELETE FROM stale_lessons WHERE lesson = ?", ([lesson] for lesson in stale))
    return {target_of(db, lesson) for lesson in stale}


def mark_stale(db: Connection, lesson: str) -> None:
    db.execute("DELETE FROM lessons WHERE id = ?", [lesson])
    db.execute("INSERT OR IGNORE INTO stale_lessons VALUES (?)", [lesson])


def save(
    db: Connection, lesson: str, *, status: str, score: float, words: str, record: str, terms: Iterable[str]
) -> None:
    db.execute("DELETE FROM lessons WHERE id = ?", [lesson])
    row = [lesson, status, score, words.casefold(), record]
    number = db.execute("INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    db.executemany("INSERT INTO lesson_terms VALUES (?, ?)", ((term, number) for term in terms))


def find(db: Connection, lesson: str) -> str | None:
    row = db.execute("SELECT record FROM lessons WHERE id = ?", [target_of(db, lesson)]).fetchone()
    return row[0] if row else None


def search(db: Connection, words: str, statuses: Collection[str], limit: int | None) -> list[str]:
    """The lessons that hold every word, approved ones first, then by score."""
    rows = db.execute(
        """SELECT record FROM lessons WHERE status IN (SELECT value FROM json_each(?))
        AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(words, value))
        ORDER BY status != 'approved', score DESC, id LIMIT ?""",
        [json.dumps(list(statuses)), json.dumps(words.casefold().split()), -1 if limit is None else limit],
    )
    return [record for (record,) in rows]


def status_counts(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT status, count(*) FROM lessons GROUP BY status"))


def term_frequencies(db: Connection, terms: Collection[str], most: int) -> dict[str, int]:
    """In how many lessons each term is found, counting no further than ``most``."""
    rows = db.execute(
        """SELECT value, (SELECT count(*) FROM (SELECT 1 FROM lesson_terms WHERE term = value LIMIT ?))
        FROM json_each(?)""",
        [most, json.dumps(sorted(terms))],
    )
    return {term: found for term, found in rows if found}


def best_matches(db: Connection, weights: Mapping[str, float], limit: int) -> list[str]:
    rows = db.execute(
        """SELECT record FROM (
            SELECT lesson, sum(asked.value) AS weight
            FROM json_each(?) AS asked CROSS JOIN lesson_terms ON term = asked.key
            GROUP BY lesson ORDER BY weight DESC, lesson LIMIT ?
        ) JOIN lessons ON number = lesson""",
        [json.dumps(weights, ensure_ascii=False), limit],
    )
    return [record for (record,) in rows]


def revision(db: Connection, lesson: str) -> str:
    row = db.execute("SELECT record FROM lesson_revisions WHERE lesson = ?", [lesson]).fetchone()
    return row[0] if row else "{}"


def save_revision(db: Connection, lesson: str, record: str) -> None:
    db.execute(
        """INSERT INTO lesson_revisions (lesson, record) VALUES (?1, ?2)
        ON CONFLICT (lesson) DO UPDATE SET record = ?2""",
        [lesson, record],
    )
    mark_stale(db, lesson)


def target_of(db: Connection, lesson: str) -> str:
    """The lesson that this one was merged into, else itself."""
    row = db.execute("SELECT merged_into FROM lesson_revisions WHERE lesson = ?", [lesson]).fetchone()
    return (row and row[0]) or lesson


def merged_into(db: Connection, lesson: str) -> list[str]:
    rows = db.execute("SELECT lesson FROM lesson_revisions WHERE merged_into = ? ORDER BY rowid", [lesson])
    return [member for (member,) in rows]


def set_target(db: Connection, lesson: str, target: str | None) -> None:
    """Merge a lesson, with all that was merged into it, or let it stand alone again."""
    for changed in {lesson, target_of(db, lesson), target or lesson}:
        mark_stale(db, changed)
    db.execute("INSERT OR IGNORE INTO lesson_revisions (lesson) VALUES (?)", [lesson])
    db.execute(
        "UPDATE lesson_revisions SET merged_into = ?2 WHERE ?1 IN (lesson, merged_into)", [lesson, target]
    )


def snippet_revision(db: Connection, run: str) -> str:
    row = db.execute("SELECT record FROM snippet_revisions WHERE run = ?", [run]).fetchone()
    return row[0] if row else "{}"


def save_snippet_revision(db: Connection, run: str, record: str) -> None:
    db.execute("INSERT OR REPLACE INTO snippet_revisions SELECT id, ? FROM runs WHERE id = ?", [record, run])
    db.execute("DELETE FROM lesson_queue WHERE run = ?", [run])
    db.execute("INSERT INTO lesson_queue (run) SELECT id FROM runs WHERE id = ?", [run])
