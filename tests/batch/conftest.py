import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder_of(tmp_path, chat_log):
    """Writes a folder with one run a file."""

    def write(runs, name="logs"):
        folder = tmp_path / name
        folder.mkdir()
        for number in range(runs):
            (folder / f"{number:04}.json").write_text(chat_log(f"{name} customer {number}"))
        return folder

    return write


@pytest.fixture
def start_analyze():
    """Starts the real command in a process group of its own."""

    def start(home, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "trajdebug", "analyze", *map(str, arguments)],
            env={**os.environ, "TRAJDEBUG_HOME": str(home), "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True} | options,
        )

    return start


@pytest.fixture
def contents():
    """Every row of a sound store, but for the times."""

    def read(store):
        store.check()
        with store.transaction() as db:
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
            columns = db.execute(
                """SELECT tables.name, group_concat('"' || columns.name || '"')
                FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
                WHERE tables.type = 'table' AND columns.name NOT LIKE '%_at' GROUP BY 1"""
            ).fetchall()
            return {table: set(db.execute(f"SELECT {names} FROM {table}")) for table, names in columns}

    return read
