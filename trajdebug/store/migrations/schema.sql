-- Generated from the migrations by `python -m tests.store.make_fixtures`. Do not edit.

CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);

CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");

CREATE TABLE runs (
    number INTEGER PRIMARY KEY,  -- order of arrival
    id TEXT NOT NULL UNIQUE,
    file TEXT NOT NULL,
    format TEXT NOT NULL,
    task TEXT NOT NULL,  -- its first words
    outcome TEXT NOT NULL,
    model TEXT,
    steps INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    stored_at TEXT NOT NULL
, task_id TEXT, failure TEXT, failure_summary TEXT);

CREATE TABLE run_records (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record BLOB NOT NULL  -- JSON, Zstandard
);

CREATE TABLE search_texts (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    text BLOB NOT NULL  -- case-folded, Zstandard
);

CREATE TABLE diagnoses (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    engine TEXT NOT NULL,
    recipe TEXT NOT NULL,  -- digest of the versions and settings that made it
    critical INTEGER,
    confidence REAL,
    basis TEXT,
    summary TEXT,
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, engine)
);

CREATE TABLE tags (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (run, tag)
);

CREATE INDEX tags_by_tag ON tags (tag);

CREATE TABLE logs (
    id TEXT PRIMARY KEY,  -- SHA-256 of the bytes
    name TEXT NOT NULL,
    format TEXT,  -- only where the user chose it
    recipe TEXT  -- set once all of it was read and diagnosed without an error
);

CREATE TABLE log_parts (
    log TEXT NOT NULL REFERENCES logs(id) ON DELETE CASCADE,
    part INTEGER NOT NULL,
    content BLOB NOT NULL,  -- Zstandard
    PRIMARY KEY (log, part)
);

CREATE TABLE log_runs (
    log TEXT NOT NULL REFERENCES logs(id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    PRIMARY KEY (log, run)
);

CREATE INDEX log_runs_by_run ON log_runs (run);

CREATE TABLE retries (
            original TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
            run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
            verdict TEXT NOT NULL, explanation TEXT NOT NULL, PRIMARY KEY (original, run));

CREATE INDEX retries_by_run ON retries (run);

CREATE TABLE replies (
            key TEXT NOT NULL, run TEXT NOT NULL, content TEXT NOT NULL, spending TEXT NOT NULL,
            PRIMARY KEY (run, key));

CREATE TABLE corrections (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record TEXT NOT NULL  -- JSON
);

CREATE TABLE summaries (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    task_id TEXT NOT NULL,  -- digest of the whole task
    repaired INTEGER NOT NULL,  -- errors in each state
    dormant INTEGER NOT NULL,
    costly INTEGER NOT NULL,
    active INTEGER NOT NULL,
    parts TEXT,  -- this and the next columns describe the critical step, if there is one
    critical INTEGER,
    basis TEXT,
    summary TEXT,
    actor TEXT,
    tool TEXT,
    kind TEXT,
    detector TEXT,
    version TEXT NOT NULL  -- the release that grouped it
, assertion TEXT);

CREATE TRIGGER drop_summary_on_insert AFTER INSERT ON diagnoses BEGIN DELETE FROM summaries WHERE run = NEW.run; END;

CREATE TRIGGER drop_summary_on_update AFTER UPDATE ON diagnoses BEGIN DELETE FROM summaries WHERE run = NEW.run; END;

CREATE TABLE observed_runs (run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE);

CREATE TABLE observed_calls (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    record TEXT NOT NULL  -- JSON
);

CREATE INDEX observed_calls_by_run ON observed_calls (run);

CREATE INDEX observed_calls_by_tool ON observed_calls (tool);

CREATE TABLE observed_tools (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    tool TEXT NOT NULL,
    record TEXT NOT NULL  -- JSON: the declaration
);

CREATE INDEX observed_tools_by_run ON observed_tools (run);

CREATE INDEX observed_tools_by_tool ON observed_tools (tool);

CREATE INDEX runs_by_task ON runs (task_id, outcome);

CREATE TABLE endings (
    run TEXT PRIMARY KEY REFERENCES runs(id) ON DELETE CASCADE,
    record TEXT NOT NULL  -- JSON
);

CREATE TABLE lesson_revisions (
    lesson TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON: all that was typed or decided
);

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

CREATE TABLE replays (
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    record TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, kind, key)
);

CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs(id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    record TEXT NOT NULL,  -- JSON
    log BLOB NOT NULL  -- Zstandard
);

CREATE INDEX trials_by_run ON trials (run, key);

INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES
('trajdebug', 'create_runs', datetime()),
('trajdebug', 'create_retries', datetime()),
('trajdebug', 'create_replies', datetime()),
('trajdebug', 'create_lessons', datetime()),
('trajdebug', 'create_corrections', datetime()),
('trajdebug', 'create_summaries', datetime()),
('trajdebug', 'create_experience', datetime()),
('trajdebug', 'create_endings', datetime()),
('trajdebug', 'build_lessons_on_reading', datetime()),
('trajdebug', 'create_replays', datetime());
