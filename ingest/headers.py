"""What a log of steps says about the whole run, in a wrapper or in a row of its own."""

from .values import Json, Object, as_object, as_text, first, joined

_TASK = (
    "task",
    "goal",
    "question",
    "instruction",
    "objective",
    "task_description",
    "user_query",
    "user_request",
)
_RULES = ("constraints", "rules")


def stated_task(header: Object) -> str:
    return _written(first(_with_metadata(header), *_TASK))


def stated_rules(header: Object) -> str:
    return _written(first(_with_metadata(header), *_RULES))


def _with_metadata(header: Object) -> Object:
    return as_object(first(header, "metadata", "meta")) | header


def _written(value: Json) -> str:
    return joined(*map(as_text, value)) if isinstance(value, list) else as_text(value)
