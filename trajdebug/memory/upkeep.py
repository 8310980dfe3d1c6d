"""Brings the stored lessons up to date with the stored runs."""

import json
from sqlite3 import Connection

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.standing import by_standing
from trajdebug.ingest import Run
from trajdebug.memory.merging import merge, revise
from trajdebug.memory.mistakes import keys_survived
from trajdebug.memory.recall import index_terms
from trajdebug.memory.records import Lesson, Revision
from trajdebug.memory.snippets import generalise, make_snippet
from trajdebug.store import RunFilter, Store
from trajdebug.store import lessons as sql

# Small transactions, so that a batch job that is storing runs never waits long.
_BATCH = 100


def catch_up(store: Store) -> None:
    with store.transaction() as db:
        if sql.is_current(db):
            return
    while _take_in_runs(store):
        pass
    while _rebuild_lessons(store):
        pass


def general_snippet(run: Run, diagnosis: Diagnosis, revision: Revision) -> Lesson | None:
    """What one run gives to its lesson. A person's words are taken as they are."""
    snippet = make_snippet(run, diagnosis)
    if snippet is None or diagnosis.critical is None:
        return None
    return revise(generalise(snippet, run, diagnosis.critical.step), revision)


def snippet_revision(store: Store, run_id: str) -> Revision:
    with store.transaction() as db:
        return Revision.model_validate_json(sql.snippet_revision(db, run_id))


def _take_in_runs(store: Store) -> bool:
    with store.transaction() as db:
        queued = {entry.run: entry for entry in sql.queued(db, _BATCH)}
    if not queued:
        return False
    runs = store.iter_runs(RunFilter(ids=list(queued)))
    parts = {run.id: _parts_of(store, run, queued[run.id]) for run in runs}
    with store.transaction(write=True) as db:
        for entry in queued.values():
            sql.replace_parts(db, entry.ticket, entry.run, parts.get(entry.run, []))
    return len(queued) == _BATCH


def _parts_of(store: Store, run: Run, entry: sql.Queued) -> list[sql.Part]:
    diagnoses = [Diagnosis.model_validate_json(record) for record in json.loads(entry.diagnoses)]
    if not diagnoses:
        return []
    diagnosis = by_standing(map(store.corrected, diagnoses) if entry.corrected else diagnoses)[0]
    if lesson := general_snippet(run, diagnosis, Revision.model_validate_json(entry.revision)):
        return [sql.Part(lesson.id, run.id, "failed", lesson.model_dump_json())]
    survived = keys_survived(run, diagnosis) if run.outcome == "passed" else set()
    return [sql.Part(key, run.id, "passed") for key in sorted(survived)]


def _rebuild_lessons(store: Store) -> bool:
    with store.transaction(write=True) as db:
        stale = sql.take_stale(db, _BATCH)
        for key in sorted(stale):
            if lesson := _build(db, key):
                _save(db, lesson)
    return bool(stale)


def _build(db: Connection, key: str) -> Lesson | None:
    members = sql.merged_into(db, key)
    parts = sql.parts(db, [key, *members])
    revision = Revision.model_validate_json(sql.revision(db, key))
    for member in members:
        # What a person wrote on a merged lesson stands wherever this one has no edit of its own.
        revision.wording = Revision.model_validate_json(sql.revision(db, member)).wording | revision.wording
    lesson = merge(
        key,
        [Lesson.model_validate_json(part.record) for part in parts if part.record],
        [part.run for part in parts if part.role == "passed" and part.run],
        revision,
    )
    return lesson.model_copy(update={"merged": members}) if lesson else None


def _save(db: Connection, lesson: Lesson) -> None:
    quotes = [quote.text for quote in lesson.evidence]
    words = [lesson.id, lesson.tool, lesson.applies_when, lesson.mistake, lesson.advice, *lesson.requests]
    sql.save(
        db,
        lesson.id,
        status=lesson.status,
        score=lesson.score,
        words="\n".join([*words, *quotes]),
        record=lesson.model_dump_json(),
        terms=index_terms(lesson) if lesson.in_use else (),
    )
