import json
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


@pytest.fixture
def chat_log():
    """Makes the JSON text of a short failed run. Each ``name`` gives another run, and appears in its text."""

    def make(name, *, tool="cancel_order", error="Error: order not found", outcome="failed"):
        call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": '{"order": "A-77"}'}}
        messages = [
            {"role": "user", "content": f"I am {name}. Please cancel order A-77."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": error},
            {"role": "assistant", "content": "I am sorry, that did not work."},
        ]
        return json.dumps({"messages": messages, "success": outcome == "passed"}, ensure_ascii=False)

    return make
