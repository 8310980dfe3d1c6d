"""Writes the schema snapshot, and this release's fixture store if there is none yet.

    python -m tests.store.make_fixtures

Run it after adding a migration. A fixture of an earlier release is never made again.
"""

import json
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from trajdebug import Config, Lesson, Store, __version__, check, set_failure
from trajdebug.batch import Batch
from trajdebug.diagnosis.records import Correction, Spending
from trajdebug.memory.library import Memory
from trajdebug.replay.experiment import Replay, Trial
from trajdebug.store import migrations, replays, replies, retries

FIXTURES = Path(__file__).with_name("fixtures")
SAMPLES = Path(__file__).parents[2] / "samples/logs"


def snapshot() -> str:
    """The SQL that gives an empty database what the migrations would."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        migrations.apply_steps(db)
        schema = db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name != 'sqlite_sequence'")
        statements = [sql for (sql,) in schema]
    steps = ",\n".join(f"('{migrations.SET}', '{step.__name__}', datetime())" for step in migrations.STEPS)
    statements.append(f"INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES\n{steps}")
    heading = "-- Generated from the migrations by `python -m tests.store.make_fixtures`. Do not edit.\n\n"
    return heading + ";\n\n".join(statements) + ";\n"


def fill(store: Store) -> None:
    """Give every table a row. The model's answer and the person's edits are made up."""

    def add(*names, tag):
        with chdir(SAMPLES):
            return Batch(names, store=store, config=Config(), tags=[tag]).finish().run_ids

    failed, passed = add("boot-refund.json", "boot-refund-passed.json", tag="shop")
    chinese, question = add("business-trip-zh.txt", "lighthouse-question.txt", tag="react")
    set_failure(question, store=store, expected="1874")
    retries.link(store, failed, passed, "fixed", "The retry passed.")
    trial = Trial(start=10, passed=True)
    replays.add_trial(store, failed, "made-up", trial.model_dump_json(), b"")
    replays.save_result(store, failed, "end", "made-up", Replay(run=failed).model_dump_json())
    store.correct(question, Correction(critical=1, note="It began with the wrong search."))
    store.save_diagnosis(store.diagnosis(chinese).model_copy(update={"engine": "model", "model": "made-up"}))
    replies.cache_reply(store, chinese, "made-up", "{}", Spending(requests=1))
    check({"name": "get_order", "arguments": {}}, store=store)
    memory = Memory(store)
    memory.edit_snippet(failed, advice="Read the policy first.")
    memory.add([Lesson(id="from-elsewhere", advice="Look before you leap.", runs=[failed], proven=1)])
    with store.transaction(write=True) as db:
        db.execute("INSERT INTO lesson_pins VALUES (?, NULL, 'from-before', false)", [chinese])
    (deleted,) = add("invoice-rounding.json", tag="code")
    store.delete(deleted)
    add("fleet-cost-team.json", tag="team")


def readings(store: Store) -> dict:
    """What a user put in, which no later release may lose."""
    memory = Memory(store)
    return {
        row.run: {
            "file": row.file,
            "tags": row.tags,
            "steps": len(store.run(row.run).steps),
            "original": len(store.original(row.run)),
            "critical": row.critical,
            "engines": [diagnosis.engine for diagnosis in store.diagnoses(row.run)],
            "retries": len(retries.links(store, row.run)),
            "edited": snippet.advice if (snippet := memory.snippet(row.run)) and snippet.edited else None,
        }
        for row in store.runs()
    }


if __name__ == "__main__":
    migrations.SNAPSHOT.write_text(snapshot(), encoding="utf-8")
    if not (fixture := FIXTURES / f"{__version__}.db").exists():
        with tempfile.TemporaryDirectory() as folder:
            fill(store := Store(folder))
            store.back_up(fixture)
            fixture.with_suffix(".json").write_text(json.dumps(readings(store), indent=1) + "\n")
