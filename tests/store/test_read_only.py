import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.stories import parcel_story
from trajdebug import Store

# Root may write anywhere, so the command gives that right up.
AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
UNPRIVILEGED = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"] if AS_ROOT else []
pytestmark = pytest.mark.skipif(AS_ROOT and not shutil.which("setpriv"), reason="root needs setpriv")


def command(*arguments):
    program = [*UNPRIVILEGED, sys.executable, "-m", "trajdebug", *map(str, arguments)]
    return subprocess.run(program, capture_output=True, text=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize(("release", "folder_mode"), [(None, 0o500), (None, 0o700), ("0.1.0", 0o500)])
def test_a_read_only_store_is_listed_reported_and_backed_up(home, tmp_path, chat_log, release, folder_mode):
    store = Store()
    if release:
        shutil.copy(Path(__file__).with_name("fixtures") / f"{release}.db", store.path)
    else:
        store.add(*parcel_story())
    before = store.path.read_bytes()
    store.path.chmod(0o400)
    home.chmod(folder_mode)

    listed = [json.loads(line)["run"] for line in command("runs", "--json").stdout.splitlines()]
    assert command("report", listed[0]).stdout.startswith("# Agent run")
    assert "- When: " in command("memory", "export", "--all").stdout
    assert command("store", "backup", tmp_path / "trajdebug.db").returncode == 0
    assert Store(tmp_path).run_ids() == listed

    (tmp_path / "log.json").write_text(chat_log("Ada"))
    refused = command("analyze", tmp_path / "log.json")
    assert refused.returncode == 1 and "cannot be opened for writing" in refused.stderr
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
        assert json.loads(command("runs", "--json").stdout)["run"] == "parcel"
