import os

import pytest

from tests.model.scripted import ModelServer
from trajdebug.llm import live


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(live, "FIRST_DELAY", 0.01)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running
