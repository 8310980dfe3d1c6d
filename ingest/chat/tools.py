"""Tool definitions and tool calls, in each provider's spelling."""

from ..records import Call, Tool
from ..values import Json, Object, as_list, as_object, as_text, as_word, decoded, first, objects

_NAME_KEYS = ("name", "function_name", "tool_name", "toolName", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "tool_input", "params")
_ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "toolUseId", "id")
UNNAMED = "(unnamed)"


def parse_call(raw: Json) -> Call:
    """A call, however malformed: a broken one may be the very error that is looked for."""
    if not isinstance(raw, dict):
        return Call(name=UNNAMED, arguments=as_text(raw))
    inner = as_object(raw.get("function")) or as_object(raw.get("custom")) or raw
    return Call(
        name=as_text(first(inner, *_NAME_KEYS)) or UNNAMED,
        arguments=as_text(first(inner, *_ARGUMENT_KEYS)),
        id=as_text(first(raw, *_ID_KEYS)) or None,
    )


def parse_calls(raw: Json) -> list[Call]:
    if not raw:
        return []
    raw = decoded(raw)
    return [parse_call(item) for item in ([raw] if raw and isinstance(raw, str) else as_list(raw)) if item]


def parse_tools(raw: Json) -> list[Tool]:
    tools: dict[str, Tool] = {}
    for item in objects([decoded(item) for item in as_list(decoded(raw))]):
        for entry in objects(first(item, "functionDeclarations", "function_declarations")) or [item]:
            tool = _tool(as_object(first(entry, "function", "toolSpec")) or entry)
            if tool.name:
                tools.setdefault(tool.name, tool)
    return list(tools.values())


def _tool(raw: Object) -> Tool:
    schema = as_object(decoded(first(raw, "parameters", "input_schema", "inputSchema", "params_json_schema")))
    return Tool(
        name=as_word(first(raw, "name", "type")),
        description=as_word(raw.get("description")),
        parameters=as_object(schema.get("json")) or schema or None,
    )
