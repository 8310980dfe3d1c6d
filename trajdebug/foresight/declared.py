"""The declared layer: a call against the tools' names and schemas, and against declared actions."""

from collections.abc import Collection, Iterator
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from trajdebug.analysis.values import parse_json
from trajdebug.foresight.actions import Action
from trajdebug.foresight.conditions import State
from trajdebug.foresight.history import arguments_of
from trajdebug.foresight.plans import has_references
from trajdebug.foresight.records import Reason
from trajdebug.ingest import Call, Tool, TrajdebugError
from trajdebug.text import one_line
from trajdebug.text.schemas import describe_breach, offline_validator

_TYPO_EDITS = 2


def unknown_tool(name: str, known: Collection[str], *, complete: bool) -> Reason:
    """``complete``: the tools were declared. Otherwise only a near miss of a known name is a warning."""
    edits = _TYPO_EDITS if len(name) > 7 else 0
    near = process.extractOne(
        name, sorted(known), scorer=OSA.distance, processor=str.lower, score_cutoff=edits
    )
    text = (
        f"Unknown tool: {name} is not declared."
        if complete
        else f"Unknown tool: no stored run declares or calls {name}."
    )
    return Reason(
        kind="unknown_tool",
        layer="declared" if complete else "learned",
        text=f"{text} Did you mean {near[0]}?" if near else text,
        risk=1.0 if complete else 0.7 if near else 0.5,
    )


def schema_breaches(call: Call, tool: Tool | None) -> Iterator[Reason]:
    """Raises TrajdebugError if the schema itself cannot be used."""
    if call.arguments.lstrip().startswith('{"') and parse_json(call.arguments) is None:
        yield Reason(kind="schema", layer="declared", text="Its arguments are not valid JSON.", risk=1.0)
    elif tool and tool.parameters:
        for breach in _breaches(arguments_of(call), tool.parameters, tool.name)[:5]:
            yield Reason(kind="schema", layer="declared", text=f"Schema breach: {breach}", risk=1.0)


def _breaches(arguments: dict[str, Any], schema: dict[str, Any], tool: str) -> list[str]:
    try:
        errors = list(offline_validator(schema).iter_errors(arguments))
    except Exception as error:
        raise TrajdebugError(f"Could not check the schema of {tool}: {one_line(str(error))}") from error
    about_values = (error for error in errors if not _may_be_filled_in(error.instance, str(error.validator)))
    return [one_line(describe_breach(error), 240) for error in about_values]


def _may_be_filled_in(value: Any, keyword: str) -> bool:
    """Whether the fault may go once the placeholders have their values."""
    return (isinstance(value, str) or keyword in ("anyOf", "oneOf")) and has_references(value)


def unmet_preconditions(call: Call, action: Action, state: State | None) -> list[Reason]:
    """Without a state, only the presence of each argument can be checked."""
    arguments = arguments_of(call)
    complete = action.parameters.keys() <= arguments.keys()
    if complete and (state is None or has_references(arguments)):
        return []
    texts = action.unmet(state or {}, arguments)
    return [Reason(kind="precondition", layer="declared", text=f"Unmet: {text}", risk=1.0) for text in texts]
