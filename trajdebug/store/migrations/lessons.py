"""Failure memory. Storing a run only queues it; lessons catch up when they are next read."""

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


def index_lessons_again(db: "Database") -> None:
    """Words are stemmed another way since 0.2.0, so recall would miss some of the stored terms."""
    db.execute("INSERT OR IGNORE INTO stale_lessons SELECT id FROM lessons")
