"""Runs as JSON: the product's own format, and the lines of ``trajdebug steps --json``."""

import json

from .records import Run
from .values import Object
from .views import Detail, step_view

VERSION = 1


def dump_run(run: Run) -> str:
    """One line of JSON that reads back as the same run."""
    fields = run.model_dump(mode="json", exclude_defaults=True, exclude={"id", "file", "index"})
    for step in fields.get("steps", []):
        for call in step.get("calls", []):
            call.setdefault("error", False)  # left out, it would be inferred from the result
    return json.dumps({"trajdebug": VERSION, **fields, "steps": fields.get("steps", [])}, ensure_ascii=False)


def step_records(run: Run, detail: Detail = "high") -> Object:
    """The run with every field of every step present, cut to one of the three views."""
    fields = run.model_dump(mode="json", exclude={"id", "steps", "warnings"})
    steps = [step_view(step, detail).model_dump(mode="json") for step in run.steps]
    return {"run": run.id, **fields, "steps": steps, "warnings": run.warnings}
