"""Failure memory: the tables of 0.1.0, and the step to those that hold only what cannot be derived."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = """
CREATE TABLE lesson_queue (
    number INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a reader can tell it was queued again
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE
);
CREATE INDEX lesson_queue_by_run ON lesson_queue (run);
INSERT INTO lesson_queue (run) SELECT id FROM runs;
CREATE TABLE lesson_parts (
    lesson TEXT NOT NULL,
    run TEXT REFERENCES runs(id) ON DELETE CASCADE,
    role TEXT NOT NULL,  -- failed, passed or imported
    record TEXT  -- JSON; none for a run that passed
);
CREATE INDEX lesson_parts_by_lesson ON lesson_parts (lesson);
CREATE INDEX imported_lesson_parts ON lesson_parts (role) WHERE role = 'imported';
CREATE INDEX lesson_parts_by_run ON lesson_parts (run);
CREATE TABLE lesson_revisions (
    lesson TEXT PRIMARY KEY,
    record TEXT NOT NULL DEFAULT '{}',  -- JSON
    merged_into TEXT
);
CREATE INDEX lesson_revisions_by_target ON lesson_revisions (merged_into);
CREATE TABLE snippet_revisions (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record TEXT NOT NULL  -- JSON
);
CREATE TABLE stale_lessons (lesson TEXT PRIMARY KEY);
CREATE TABLE lessons (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    score REAL NOT NULL,
    words TEXT NOT NULL,  -- case-folded, for search
    record TEXT NOT NULL  -- JSON
);
CREATE TABLE lesson_terms (
    term TEXT NOT NULL,
    lesson INTEGER NOT NULL REFERENCES lessons(number) ON DELETE CASCADE,
    PRIMARY KEY (term, lesson)
) WITHOUT ROWID;
CREATE INDEX lesson_terms_by_lesson ON lesson_terms (lesson);
"""
_QUEUE = """
DELETE FROM lesson_queue WHERE run = {run};
INSERT INTO lesson_queue (run) SELECT id FROM runs WHERE id = {run};
"""
# The lesson goes at once, not at the next read, because it may quote a run that is being deleted.
_DROP = """
DELETE FROM lessons WHERE id = {lesson};
DELETE FROM lessons WHERE id = (SELECT merged_into FROM lesson_revisions WHERE lesson = {lesson});
INSERT INTO stale_lessons SELECT {lesson} EXCEPT SELECT lesson FROM stale_lessons WHERE lesson = {lesson};
"""
_TRIGGERS = {
    "queue_new_diagnosis": ("INSERT ON diagnoses", _QUEUE.format(run="NEW.run")),
    "queue_changed_diagnosis": ("UPDATE ON diagnoses", _QUEUE.format(run="NEW.run")),
    "queue_deleted_diagnosis": ("DELETE ON diagnoses", _QUEUE.format(run="OLD.run")),
    "drop_lesson_of_new_part": ("INSERT ON lesson_parts", _DROP.format(lesson="NEW.lesson")),
    "drop_lesson_of_deleted_part": ("DELETE ON lesson_parts", _DROP.format(lesson="OLD.lesson")),
    # An export of this store may have been imported into it, with the run's words inside.
    "drop_imports_of_deleted_run": (
        "DELETE ON runs",
        "DELETE FROM lesson_parts WHERE role = 'imported' AND instr(record, '\"' || OLD.id || '\"');",
    ),
}


def create_lessons(db: "Database") -> None:
    db.executescript(_TABLES)
    for name, (event, body) in _TRIGGERS.items():
        db.execute(f"CREATE TRIGGER {name} AFTER {event} BEGIN {body} END")


_NEW_TABLES = """
ALTER TABLE lesson_revisions RENAME TO former_revisions;
CREATE TABLE lesson_revisions (
    lesson TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON: all that was typed or decided
);
INSERT INTO lesson_revisions SELECT lesson,
    json_patch(record, json_object('merged_into', merged_into, 'verdict', json_extract(record, '$.verdict')))
    FROM former_revisions;
CREATE TABLE lesson_imports (
    lesson TEXT NOT NULL,
    run TEXT NOT NULL,  -- one that it cites, stored here or not; empty if it cites none
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (lesson, run)
);
CREATE TABLE lesson_pins (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    step INTEGER,
    lesson TEXT NOT NULL,  -- the id that the lesson of this step had in 0.1.0
    leads INTEGER NOT NULL  -- whether other runs with its cause join it
);
INSERT INTO lesson_pins SELECT run,
    coalesce((SELECT critical FROM summaries WHERE run = part.run),
        json_extract(record, '$.evidence[0].step')),
    lesson, true FROM lesson_parts AS part WHERE role = 'failed';
"""
_CLEAR_UP = """
DELETE FROM lesson_pins WHERE lesson NOT IN (
    SELECT lesson FROM lesson_revisions UNION SELECT lesson FROM lesson_imports
    UNION SELECT merged_into FROM former_revisions WHERE merged_into NOT NULL
);
DROP TABLE lesson_terms;
DROP TABLE lessons;
DROP TABLE stale_lessons;
DROP TABLE lesson_queue;
DROP TABLE lesson_parts;
DROP TABLE snippet_revisions;
DROP TABLE former_revisions;
DELETE FROM summaries;
ALTER TABLE summaries RENAME COLUMN mistake TO parts;
ALTER TABLE summaries ADD COLUMN assertion TEXT;
"""


def build_lessons_on_reading(db: "Database") -> None:
    """Lessons are keyed by their cause from 0.2.0 on, so those that were curated are pinned to their runs."""
    from trajdebug.store.lessons import revision, save_revision, take_in

    for name in _TRIGGERS:
        db.execute(f"DROP TRIGGER {name}")
    db.executescript(_NEW_TABLES)
    for run, record in db.execute("SELECT run, record FROM snippet_revisions ORDER BY rowid").fetchall():
        if not (typed := json.loads(record).get("wording")):
            continue
        pin = db.execute("SELECT step, lesson FROM lesson_pins WHERE run = ?", [run]).fetchone()
        step, lesson = pin or (None, "")
        ours = revision(db.conn, lesson)
        wording = ours.get("wording", {})
        if not pin or any(wording.get(field, text) != text for field, text in typed.items()):
            # Its lesson has other words, and neither may be lost.
            lesson, ours, wording = f"snippet-{run}", {"verdict": ours.get("verdict")}, {}
            db.execute("INSERT OR REPLACE INTO lesson_pins VALUES (?, ?, ?, false)", [run, step, lesson])
        save_revision(db.conn, lesson, ours | {"wording": wording | typed})
    imports = db.execute("SELECT lesson, record FROM lesson_parts WHERE role = 'imported' ORDER BY rowid")
    for lesson in map(json.loads, dict(imports).values()):
        # Its verdict and merges were copied when it was imported, and may have been undone since.
        take_in(
            db.conn, lesson | {"merged": [], "status": "unproven" if lesson["status"] == "unproven" else ""}
        )
    db.executescript(_CLEAR_UP)
