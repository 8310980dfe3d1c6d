"""A JSON Schema from a log is data too: checking against it must fetch nothing."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator


def offline_validator(schema: dict[str, Any]) -> "Validator":
    """A validator for the draft that the schema names. Raises SchemaError if the schema is not valid."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    kind = validators.validator_for(schema, default=Draft202012Validator)
    kind.check_schema(schema)
    # With an empty registry, a reference to another document fails instead of being fetched.
    return kind(schema, registry=Registry())


def describe_breach(error: "ValidationError") -> str:
    """Such as ``items.0.count: 'two' is not of type 'integer'``."""
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message}" if place else error.message
