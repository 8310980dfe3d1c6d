"""Items of OpenAI's Responses API, which the Agents SDK and Codex also write."""

from ..records import Call
from ..values import Object, as_text, as_word, first, joined, objects
from .content import content_text
from .message import Message, Result
from .tools import parse_call

DIALECT = "openai-responses"


def is_item(raw: Object) -> bool:
    kind = as_word(raw.get("type"))
    if kind == "reasoning":
        return "summary" in raw or "encrypted_content" in raw
    return (
        kind.endswith(("_call", "_call_output", "tool_search_output"))
        and kind != "tool_call"
        and "role" not in raw
    )


def parse_item(raw: Object) -> Message:
    kind = as_word(raw.get("type"))
    call_id = as_text(first(raw, "call_id", "id")) or None
    if kind.endswith("_output"):
        failed = raw.get("status") == "failed" or None
        result = Result(content_text(raw.get("output", raw.get("tools"))), call_id, error=failed)
        return Message("tool", results=[result], dialect=DIALECT)
    message = Message("agent", fragment=True, dialect=DIALECT)
    if kind == "reasoning":
        parts = objects(raw.get("content")) or objects(raw.get("summary"))
        message.thought = joined(*(as_word(part.get("text")) for part in parts))
    elif kind in ("function_call", "custom_tool_call"):
        message.calls.append(parse_call(raw))
    else:
        message.calls.append(_hosted_call(raw, kind, call_id))
    return message


def _hosted_call(raw: Object, kind: str, call_id: str | None) -> Call:
    """A tool that the provider defines. If it also ran it, the item holds its own result."""
    result = first(raw, "error", "output", "outputs", "results", "result")
    ran = "call_id" not in raw and raw.get("status") in ("completed", "failed")
    return Call(
        name=as_word(raw.get("name")) or kind.removesuffix("_call"),
        arguments=as_text(
            first(raw, "arguments", "action", "queries", "code", "operation", "revised_prompt")
        ),
        result=content_text(result) if result is not None or ran else None,
        error=raw.get("status") == "failed" or bool(raw.get("error")),
        id=call_id,
    )
