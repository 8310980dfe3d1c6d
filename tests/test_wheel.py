"""The wheel is what users install: whatever the product reads at run time must be in it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent
PLACES = {
    "trajdebug": "trajdebug",
    "ingest": "trajdebug/ingest",
    **{folder: f"trajdebug/_app/{folder}" for folder in ("pages", "samples", ".streamlit")},
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_it_holds_every_module_and_data_file(wheel):
    needed = {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, place in PLACES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert {".jinja", ".json", ".sql", ".js", ".css", ".html", ".toml"} <= {
        Path(name).suffix for name in needed
    }
    held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert needed - held == {"trajdebug/ingest.py"}
    assert held - needed == {"trajdebug/_app/app.py"}


def test_it_works_beside_an_ingest_module_of_the_user(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    (tmp_path / "ingest.py").write_text("raise SystemExit('not ours')")
    sample = "site/trajdebug/_app/samples/logs/boot-refund.json"
    subprocess.run(
        [sys.executable, "-m", "trajdebug", "report", sample, "-o", "report.html"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": "site", "TRAJDEBUG_HOME": "home"},
        check=True,
    )
    assert "issue_refund" in (tmp_path / "report.html").read_text(encoding="utf-8")
