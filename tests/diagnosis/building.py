"""Writes short made-up runs for the detector tests."""

import json

from trajdebug import diagnose
from trajdebug.ingest import Call, Run, Step


def call(name, arguments, result="ok", *, thought="", error=False, **step):
    written = (part if isinstance(part, str) else json.dumps(part) for part in (arguments, result))
    arguments, result = written
    failed = error or result.startswith("Error")
    return {
        "thought": thought,
        "calls": [Call(name=name, arguments=arguments, result=result, error=failed)],
        **step,
    }


def shell(command, output="", *, failed=False, thought=""):
    return call("bash", {"command": command}, output, error=failed, thought=thought)


def say(text, **step):
    return {"text": text, **step}


def user(text):
    return {"text": text, "actor": "user", "role": "user"}


def run(task, *steps, **fields):
    numbered = [
        Step(**{"step": n, "message": n, "actor": "agent", **step}) for n, step in enumerate(steps, 1)
    ]
    return Run(id="made-up", task=task, steps=numbered, **fields)


def errors(made):
    """(step, detector, state) for each trigger, once no detector has crashed or misquoted."""
    diagnosis = diagnose(made)
    assert diagnosis.warnings == []
    assert all(t.cause and t.advice for error in diagnosis.instances for t in error.triggers)
    return [(t.step, t.detector, error.state) for error in diagnosis.instances for t in error.triggers]


def assert_blames(made, step, detector):
    critical = diagnose(made).critical
    assert {(step, detector, "active"), (step, detector, "costly")} & set(errors(made))
    assert (critical.step, critical.basis) == (step, "evidence")
