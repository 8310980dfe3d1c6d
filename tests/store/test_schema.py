import subprocess
import sys
from pathlib import Path

import pytest

from tests.store.make_fixtures import snapshot
from trajdebug import Store
from trajdebug.store import migrations

ROOT = Path(__file__).parents[2]


def test_the_snapshot_is_what_the_migrations_make():
    assert migrations.SNAPSHOT.read_text("utf-8") == snapshot(), "run: python -m tests.store.make_fixtures"


def test_a_first_analyze_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "trajdebug",
        "analyze",
        "samples/logs/boot-refund.json",
    ]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "trajdebug.store" in imported
    heavy = {"sqlite_utils", "pandas", "numpy", "networkx", "streamlit", "litellm", "rich", "chardet"}
    assert not imported & heavy


def test_a_new_migration_is_applied_once_and_a_failing_one_changes_nothing(monkeypatch):
    def add_notes(db):
        db["notes"].create({"run": str})
        attempts.append("made")
        if len(attempts) == 1:
            raise OSError

    attempts = []
    Store().runs()
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, add_notes])
    with pytest.raises(OSError):
        Store().runs()
    for _ in range(2):
        with Store().reading() as db:
            assert db["notes"].exists()
    assert len(attempts) == 2
