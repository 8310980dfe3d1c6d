"""trajdebug's own JSON: what ``dump_run`` and ``trajdebug steps --json`` write."""

from collections.abc import Iterator

from pydantic import ValidationError

from ..export import VERSION
from ..files.source import Source
from ..outcomes import result_failed
from ..records import Run
from ..values import Json, Object, Row, as_count, as_object, as_text, objects


def is_document(value: Object) -> bool:
    return "steps" in value and ("trajdebug" in value or value.keys() >= {"run", "format", "warnings"})


def read_document(document: Row, source: Source) -> Iterator[Run]:
    version = as_count(document.value.get("trajdebug", VERSION))
    if version is None or version > VERSION:
        cause = (
            f"this release reads version {VERSION} of trajdebug's JSON; upgrade trajdebug to read this file"
        )
        raise source.error(cause, document.child("trajdebug").place)
    rows = document.child("steps").items()
    source.limits.check_steps(len(rows))
    steps = [_step(_given(row.value), number) for number, row in enumerate(rows, 1)]
    try:
        run = Run.model_validate({**_given(document.value), "steps": steps})
    except ValidationError as error:
        problem = error.errors()[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        raise source.error(problem["msg"], document.child(path.lstrip(".")).place) from None
    for step, row in zip(run.steps, rows, strict=True):
        if step.parent is not None and not 1 <= step.parent < step.step:
            raise source.error("a parent must be the number of an earlier step", row.child("parent").place)
        step.place = step.place or row.place
        source.keep(step, row.value)
    yield run


def _given(record: Json) -> Object:
    """A null is a field left out, as when a model's reply with no text is saved."""
    return {key: value for key, value in as_object(record).items() if value is not None}


def _step(raw: Object, number: int) -> Object:
    """Fill in what a hand-written step may leave out."""
    calls = [_given(call) for call in objects(raw.get("calls"))]
    for call in calls:
        call |= {key: as_text(call[key]) for key in ("arguments", "result") if key in call}
        call.setdefault("error", result_failed(call.get("result", "")))
    role = raw.get("role") or (raw["actor"] if raw.get("actor") in ("user", "environment") else "agent")
    return {
        "actor": "assistant" if role == "agent" else role,
        **raw,
        "role": role,
        "step": number,
        "calls": calls,
    }
