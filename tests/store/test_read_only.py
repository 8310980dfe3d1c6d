import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.stories import parcel_story
from trajdebug import Store

# Root may write anywhere, so the command gives that right up.
AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
UNPRIVILEGED = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if AS_ROOT else []
pytestmark = pytest.mark.skipif(AS_ROOT and not shutil.which("setpriv"), reason="root needs setpriv")


# Starting Python is most of a command's time, so one process runs several.
_IN_TURN = """
import contextlib, io, json, sys
from trajdebug.cli import main

for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main(arguments)
    print(json.dumps({"status": status, "out": out.getvalue(), "err": err.getvalue()}))
"""


def commands(*each):
    program = [*UNPRIVILEGED, sys.executable, "-c", _IN_TURN, json.dumps(each, default=str)]
    printed = subprocess.check_output(program, text=True, cwd=Path(__file__).parents[2])
    return [SimpleNamespace(**json.loads(line)) for line in printed.splitlines()]


@pytest.mark.parametrize(("release", "folder_mode"), [(None, 0o500), (None, 0o700), ("0.1.0", 0o500)])
def test_a_read_only_store_is_listed_reported_and_backed_up(home, tmp_path, chat_log, release, folder_mode):
    store = Store()
    if release:
        shutil.copy(Path(__file__).with_name("fixtures") / f"{release}.db", store.path)
    else:
        store.add(*parcel_story())
    with closing(sqlite3.connect(store.path)) as db:
        ids = [run for (run,) in db.execute("SELECT id FROM runs ORDER BY number DESC")]
    before = store.path.read_bytes()
    store.path.chmod(0o400)
    home.chmod(folder_mode)

    (tmp_path / "log.json").write_text(chat_log("Ada"))
    listed, report, lessons, backup, refused = commands(
        ["runs", "--json"],
        ["report", ids[0]],
        ["memory", "export", "--all"],
        ["store", "backup", tmp_path / "trajdebug.db"],
        ["analyze", tmp_path / "log.json"],
    )
    assert [json.loads(line)["run"] for line in listed.out.splitlines()] == ids
    assert report.out.startswith("# Agent run")
    assert "- When: " in lessons.out
    assert (backup.status, Store(tmp_path).run_ids()) == (0, ids)
    assert refused.status == 1 and "cannot be opened for writing" in refused.err
    assert store.path.read_bytes() == before and list(home.iterdir()) == [store.path]
    home.chmod(0o700)


def test_a_reader_without_rights_sees_what_a_writer_has_not_yet_moved_into_the_file(home):
    store = Store()
    assert store.run_ids() == []
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("SELECT 1 FROM runs").fetchall()
        store.add(*parcel_story())
        for file in home.iterdir():
            file.chmod(0o400)
        assert json.loads(commands(["runs", "--json"])[0].out)["run"] == "parcel"
