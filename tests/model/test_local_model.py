"""Opt-in: a real llama.cpp server. A tiny model tests the plumbing, not the accuracy.

llama-server -m model.gguf --port 8612 -c 8192 --repeat-penalty 1.2 --repeat-last-n 256 &
TRAJDEBUG_TEST_LLAMA=http://127.0.0.1:8612/v1 pytest tests/model/test_local_model.py
"""

import os

import pytest

from tests.model.scripted import train_run
from trajdebug import ModelSettings, diagnose_with_model
from trajdebug.diagnosis.gate import locate

SERVER = os.environ.get("TRAJDEBUG_TEST_LLAMA")


@pytest.mark.skipif(not SERVER, reason="set TRAJDEBUG_TEST_LLAMA to a llama.cpp server's API base")
@pytest.mark.parametrize("profile", ["direct", "default"])
def test_a_real_model_completes_a_diagnosis(profile):
    run = train_run()
    settings = ModelSettings(
        "openai/local", api_base=SERVER, profile=profile, context_window=8192, timeout=900
    )
    diagnosis = diagnose_with_model(run, settings)
    assert 1 <= diagnosis.critical.step <= len(run.steps)
    assert diagnosis.spending.input_tokens > 500
    assert locate(run, diagnosis.critical.commitment) == diagnosis.critical.commitment
