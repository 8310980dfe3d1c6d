"""Checks one edit against the state's JSON Schema, at a cost that does not grow with the state."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from trajdebug.ingest import StateEdit, TrajdebugError
from trajdebug.text.schemas import offline_validator

if TYPE_CHECKING:
    from jsonschema import ValidationError


class Breach(NamedTuple):
    path: tuple[str | int, ...]
    value: Any
    message: str


class SchemaCheck:
    """Validates a state that holds nothing but the edit, and keeps the errors that are about the edit."""

    def __init__(self, schema: dict[str, Any]) -> None:
        from jsonschema import SchemaError

        try:
            self._validator = offline_validator(schema)
        except SchemaError as error:
            raise TrajdebugError(f"the state's schema is not a valid JSON Schema: {error.message}") from error

    def breaches(self, edit: StateEdit) -> Iterator[Breach]:
        from referencing.exceptions import Unresolvable

        *parents, key = edit.path
        document: dict[str, Any] = {} if edit.delete else {key: edit.value}
        for parent in reversed(parents):
            document = {parent: document}
        try:
            errors = list(self._validator.iter_errors(document))
        except Unresolvable as error:
            raise TrajdebugError(f"the state's schema refers to {error.ref}, which is not in it") from error
        yield from filter(None, (_about(error, edit) for error in errors))


def _about(error: "ValidationError", edit: StateEdit) -> Breach | None:
    at, path = tuple(error.absolute_path), tuple(edit.path)
    if at[: len(path)] == path:
        return None if edit.extend and at == path else Breach(at, error.instance, error.message)
    if error.validator in ("anyOf", "oneOf") and error.context:
        # An optional object fails its null branch as a matter of course; the one that is left decides.
        branches = [branch for branch in cast(list[Any], error.validator_value) if branch != {"type": "null"}]
        inner = error.context if len(branches) == 1 else []
        return next(filter(None, (_about(found, edit) for found in inner)), None)
    if edit.delete:
        needed = (
            error.validator == "required" and at == path[:-1] and error.message.startswith(repr(path[-1]))
        )
        return Breach(path, None, error.message) if needed else None
    about_keys = error.validator == "additionalProperties" or "propertyNames" in error.absolute_schema_path
    return Breach(path, edit.value, error.message) if about_keys else None
