"""Calls that do not fit the tools as they were declared."""

from collections.abc import Iterator
from typing import Any

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.failed_calls import object_of
from trajdebug.analysis.quotes import cite
from trajdebug.diagnosis.findings import Finding
from trajdebug.text import one_line
from trajdebug.text.schemas import describe_breach


def detect(context: Context) -> Iterator[Finding]:
    schemas = {tool.name: tool.parameters for tool in context.run.tools}
    next_valid: dict[str, Attempt] = {}
    for attempt in reversed(context.shared(attempts)):
        if not (breach := _breach(attempt, schemas)):
            if not attempt.failed:
                next_valid[attempt.name] = attempt
            continue
        retry = next_valid.get(attempt.name) if attempt.failed or not attempt.result else None
        lasting = not retry and attempt.effect != "read"
        yield Finding.of(
            "calls.schema",
            "task",
            attempt.quote(),
            attempt.complaint if attempt.failed else attempt.quote(),
            object=object_of(attempt),
            explanation=f"The call to {attempt.label} does not fit the tool: {breach}.",
            advice=f"Check each call to {attempt.label} against its declaration: {breach}.",
            strength=0.7,
            resolution=retry.quote() if retry else None,
            mark=context.shared(last_words) if lasting else None,
        )


def _breach(attempt: Attempt, schemas: dict[str, Any]) -> str | None:
    if schemas and attempt.name not in schemas and attempt.failed:
        return "no such tool was declared"
    written = attempt.call.arguments.lstrip()
    if attempt.is_structured and written.startswith('{"') and attempt.arguments is None:
        return "its arguments are not valid JSON" if attempt.failed or not attempt.result else None
    schema = schemas.get(attempt.name)
    if not schema or not isinstance(attempt.arguments, dict):
        return None
    return _schema_error(attempt.arguments, schema)


def _schema_error(arguments: dict[str, Any], schema: dict[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # Models in strict mode send null for what they leave out.
    given = {key: value for key, value in arguments.items() if value is not None}
    required = schema.get("required")
    if isinstance(required, list):
        schema = {**schema, "required": [key for key in required if key in given or key not in arguments]}
    try:
        # With an empty registry, a reference to another document fails instead of being fetched.
        error = next(Draft202012Validator(schema, registry=Registry()).iter_errors(given), None)
        if error:
            Draft202012Validator.check_schema(schema)
    except Exception:
        return None  # the log's schema is itself broken, which says nothing of the call
    return cite(one_line(describe_breach(error))) if error else None
