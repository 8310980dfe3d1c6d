import os
import socket

import pytest

from tests.model.scripted import ModelServer
from trajdebug.llm import live


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch, home):
    monkeypatch.setenv("PATH", str(home / "bin"))
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(live, "FIRST_DELAY", 0.01)


@pytest.fixture
def server(monkeypatch):
    """A loopback model server. Any attempt to reach another address is blocked, and fails the test."""
    resolve, strays = socket.getaddrinfo, []

    def only_the_server(host, port, *args, **options):
        if (host, port) != running.server_address:
            strays.append((host, port))
            raise OSError("blocked by the test")
        return resolve(host, port, *args, **options)

    with ModelServer() as running:
        monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
        yield running
    assert strays == []
