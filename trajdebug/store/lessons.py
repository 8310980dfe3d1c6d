"""The SQL of failure memory. Records pass through as JSON."""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from trajdebug import __version__
from trajdebug.store.summaries import Summary

_GENERAL = ("id", "applies_when", "mistake", "advice", "tool", "project", "worded_by")


class Pin(NamedTuple):
    """Ties the mistake at one step to the id that its lesson had in 0.1.0."""

    run: str
    step: int | None
    lesson: str
    leads: bool
    """Whether other runs with the same cause join it."""


class Sources(NamedTuple):
    """All that lessons are built from."""

    parts: list[tuple[str, str]]
    """Each run with its parts, oldest first."""
    imports: list[str]
    revisions: list[tuple[str, str]]
    pins: list[Pin]


def sources(db: Connection, unstored: Sequence[Summary] = ()) -> Sources:
    """What an import says of a run gives way to a correction of that run."""
    fresh = {summary.run: summary.parts for summary in unstored}
    query = "SELECT id, parts FROM runs LEFT JOIN summaries ON run = id AND version = ? ORDER BY number"
    parts = [
        (run, found) for run, own in db.execute(query, [__version__]) if (found := own or fresh.get(run))
    ]
    query = "SELECT record FROM lesson_imports WHERE run NOT IN (SELECT run FROM corrections) ORDER BY rowid"
    return Sources(
        parts,
        [record for (record,) in db.execute(query)],
        db.execute("SELECT lesson, record FROM lesson_revisions ORDER BY lesson").fetchall(),
        [Pin(*row) for row in db.execute("SELECT run, step, lesson, leads FROM lesson_pins ORDER BY rowid")],
    )


def revision(db: Connection, lesson: str) -> dict[str, Any]:
    row = db.execute("SELECT record FROM lesson_revisions WHERE lesson = ?", [lesson]).fetchone()
    return json.loads(row[0]) if row else {}


def save_revision(db: Connection, lesson: str, record: dict[str, Any]) -> None:
    db.execute("INSERT OR REPLACE INTO lesson_revisions VALUES (?, ?)", [lesson, json.dumps(record)])


def merge(db: Connection, lesson: str, target: str) -> None:
    """Merge a lesson, with all that was merged into it."""
    db.execute("INSERT OR IGNORE INTO lesson_revisions VALUES (?, '{}')", [lesson])
    db.execute(
        """UPDATE lesson_revisions SET record = json_set(record, '$.merged_into', ?2)
        WHERE ?1 IN (lesson, json_extract(record, '$.merged_into'))""",
        [lesson, target],
    )


def take_in(db: Connection, lesson: dict[str, Any]) -> bool:
    """Take an exported lesson apart, into what its runs gave and what was decided. Whether any is new."""
    before = db.total_changes
    for original in lesson.get("originals") or [lesson]:
        _take_in_parts(db, original)
        _take_in_decisions(db, original)
    _take_in_decisions(db, lesson | {"edited": []})
    if lesson.get("worded_by"):
        worded = {field: lesson["generated"].get(field, lesson[field]) for field in _GENERAL[1:4]}
        by_model = {
            "model": lesson["worded_by"],
            "model_wording": worded,
            "not_true_of": lesson["not_true_of"],
        }
        _take_in_decisions(db, lesson | {"edited": []}, **by_model)
    target = revision(db, lesson["id"]).get("merged_into") or lesson["id"]
    for member in lesson["merged"]:
        if member != target and not revision(db, member).get("merged_into"):
            merge(db, member, target)
    return db.total_changes > before


def _take_in_parts(db: Connection, lesson: dict[str, Any]) -> None:
    """A row for each run that it cites, with that run's words alone, which go when the run is deleted."""
    general = {field: lesson[field] for field in _GENERAL if field in lesson} | lesson.get("generated", {})
    quoted = {quote["run"] for quote in lesson["evidence"]}
    parts = [{"run": run, "role": "passed"} for run in lesson["contradicted_by"]]
    for place, run in enumerate(lesson["runs"] or ([""] if general["advice"] else [])):
        own = {"requests": lesson["requests"][place : place + 1] if run else lesson["requests"]}
        own["evidence"] = [quote for quote in lesson["evidence"] if run in (quote["run"], "")]
        own["example"] = lesson.get("example", "") if run in quoted or not quoted else ""
        grounded = place < lesson["proven"] if run else lesson["status"] != "unproven"
        parts.append({"run": run, "role": "grounds" if grounded else "draft", "lesson": general | own})
    db.executemany(
        """INSERT INTO lesson_imports VALUES (?1, ?2, ?3)
        ON CONFLICT (lesson, run) DO UPDATE SET record = ?3 WHERE record != ?3""",
        [(lesson["id"], part["run"], json.dumps({"key": lesson["id"], **part})) for part in parts],
    )


def _take_in_decisions(db: Connection, lesson: dict[str, Any], **more: Any) -> None:
    """What was decided here stands."""
    ours = revision(db, lesson["id"])
    typed = {field: lesson[field] for field in lesson["edited"] if field in _GENERAL[1:4]}
    theirs = more | {
        "verdict": lesson["status"] if lesson["status"] in ("approved", "retired") else None,
        "replay": lesson.get("replay"),
        "project": typed and lesson.get("project"),
        "draft": bool(typed)
        and not lesson["proven"]
        and (bool(lesson["runs"]) or lesson["status"] == "unproven"),
    }
    both = {key: value for key, value in theirs.items() if value} | ours
    both |= {"wording": typed | ours.get("wording", {})} if typed else {}
    if both != ours:
        save_revision(db, lesson["id"], both)
