"""Words what is wrong with a record that a user wrote."""

from pydantic import ValidationError


def first_fault(error: ValidationError) -> str:
    """Such as ``actions.0.name: Field required``."""
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
