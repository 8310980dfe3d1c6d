from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own store and settings."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TRAJDEBUG_HOME", str(folder))
    return folder


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"needs the public data in ../shared/{name}")
    return SHARED / name


@pytest.fixture(scope="session")
def corpus():
    return _shared("corpus")


@pytest.fixture(scope="session")
def logs():
    return _shared("logs")
