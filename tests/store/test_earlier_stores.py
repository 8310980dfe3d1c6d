"""Every release must open the store of every earlier one. The fixtures are never changed."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.store.make_fixtures import FIXTURES, readings
from trajdebug import Patterns, Store, __version__
from trajdebug.batch.rereading import reread
from trajdebug.memory.library import Memory


@pytest.fixture(params=sorted(FIXTURES.glob("*.db")), ids=lambda path: path.stem)
def fixture(request):
    shutil.copyfile(request.param, Store().path)
    return request.param


def schema(store):
    with store.transaction() as db:
        return set(db.execute("SELECT name, sql FROM sqlite_master WHERE name != 'sqlite_sequence'"))


def row_counts(path):
    with closing(sqlite3.connect(path)) as db:
        tables = db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%sqlite%'"
        )
        return {
            name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in tables.fetchall()
        }


def test_this_release_has_a_fixture():
    assert (FIXTURES / f"{__version__}.db").exists(), "run: python -m tests.store.make_fixtures"


def test_it_opens_with_all_that_was_put_in(fixture, tmp_path):
    assert [table for table, rows in row_counts(Store().path).items() if not rows] == []
    expected = json.loads(fixture.with_suffix(".json").read_text())
    assert readings(Store()) == expected
    assert schema(Store()) == schema(Store(tmp_path)), "a released migration was edited; add a new one"
    assert len(Patterns().runs) == len(expected)
    assert "Read the policy first." in [lesson.advice for lesson in Memory(Store()).lessons()]
    assert reread(Store()).errors == []
    Store().check()


def test_deleting_its_runs_leaves_only_what_a_person_said_of_lessons(fixture):
    Store().delete(*Store().run_ids())
    assert {table for table, rows in row_counts(Store().path).items() if rows} <= {
        "lesson_revisions",
    }
