"""A message's content: a string, nothing, or blocks in any provider's spelling."""

from ..outcomes import is_error_flag
from ..syntax.pyrepr import from_repr
from ..values import Json, Object, as_list, as_object, as_text, as_word, first, joined, objects
from .message import Message, Result
from .tools import parse_call

_TEXT = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal", "user-prompt"}
_THOUGHT = {"thinking", "reasoning", "redacted_thinking", "reasoning_content", "reasoningContent"}
_CALL = {"tool_use", "tool_call", "tool-call", "function_call", "server_tool_use", "mcp_tool_use", "toolCall"}
_CALL |= {"server_tool_call", "invalid_tool_call", "toolUse", "functionCall", "builtin-tool-call"}
_RESULT = {"tool_result", "tool-result", "tool_call_response", "tool-return", "function_result", "toolResult"}
_RESULT |= {"functionResponse", "function_response", "retry-prompt", "server_tool_call_response"}
_RESULT |= {"builtin-tool-return"}
_MEDIA = {"image": "image", "image_url": "image", "input_image": "image", "computer_screenshot": "image"}
_MEDIA |= {"audio": "audio", "input_audio": "audio", "video": "video", "document": "document"}
_MEDIA |= dict.fromkeys(("file", "input_file", "blob", "inline_data", "inlineData", "fileData"), "file")
# Gemini and Bedrock name a block by its only key.
_KEYED = ("functionCall", "function_call", "functionResponse", "function_response", "toolUse", "toolResult")
_KEYED_CONTENT = ("reasoningContent", "inline_data", "inlineData", "fileData", "image", "image_url")
_RESULT_IDS = ("tool_use_id", "tool_call_id", "toolCallId", "toolUseId", "call_id", "id")
# OpenLLMetry prints the items of an OpenAI response into text parts.
_ITEM_REPRS = ("ResponseFunctionToolCall(", "ResponseReasoningItem(")
_ANTHROPIC = {"tool_use", "tool_result", "server_tool_use", "thinking", "redacted_thinking"}


def content_text(content: Json) -> str:
    """Content as text. Blocks are joined, and pictures and files become placeholders."""
    if isinstance(content, str):
        return content
    blocks = as_list(content)
    if not any(_is_block(block) for block in blocks):
        return as_text(content)
    return joined(*(_block_text(block) for block in blocks))


def read_content(content: Json, message: Message) -> None:
    """Sort the blocks of some content into the message's text, thought, calls and results."""
    if isinstance(content, str):
        message.text = content
        return
    texts: list[str] = []
    thoughts = [message.thought]
    for item in content if isinstance(content, list) else [] if content is None else [content]:
        kind, block = _unwrap(item)
        if kind in _ANTHROPIC:
            message.dialect = message.dialect or "anthropic-messages"
        if kind in _CALL:
            message.calls.append(parse_call(block))
        elif kind in _RESULT or kind.endswith("_tool_result"):
            message.results.append(_result(kind, block))
        elif "toolCallId" in block and "state" in block:  # the Vercel AI SDK keeps the result in the call
            message.calls.append(
                parse_call({"name": block.get("toolName") or kind.removeprefix("tool-"), **block})
            )
            if block.keys() & {"output", "errorText"}:
                message.results.append(_result(kind, {**block, "is_error": "errorText" in block}))
        elif kind in _THOUGHT or block.get("thought") is True:
            thoughts.append(_thought(block))
        elif kind == "system-prompt":
            message.instructions = joined(message.instructions, _block_text(item))
        elif kind != "step-start":
            texts.append(_block_text(item))
    message.text, message.thought = joined(*texts), joined(*thoughts)


def _unwrap(item: Json) -> tuple[str, Object]:
    block = as_object(item)
    if kind := as_word(first(block, "type", "part_kind")):
        text = as_word(block.get("content")) if kind == "text" else ""
        if text.startswith(_ITEM_REPRS) and (items := objects(from_repr(f"[{text}]"))):
            return as_word(items[0].get("type")), items[0]
        return kind, block
    for key in (*_KEYED, *_KEYED_CONTENT):
        if isinstance(block.get(key), dict):
            return key, block[key]
    return ("text" if isinstance(block.get("text"), str) else ""), block


def _is_block(item: Json) -> bool:
    """Whether this is a content block, rather than a tool's own data that has a "type" or a "text"."""
    kind, block = _unwrap(item)
    if kind in _TEXT:
        return block.keys() <= {"text"} or ("type" in block and bool(block.keys() & {"text", "content"}))
    carriers = {"source", "image_url", "image", "data", "file_data", "file_id", "input_audio", "base64"}
    return kind == "web_search_result" or (kind in _MEDIA and bool(block.keys() & carriers))


def _block_text(item: Json) -> str:
    kind, block = _unwrap(item)
    if kind in _TEXT or kind == "system-prompt":
        text = first(block, "text", "content", "refusal")
        if kind == "user-prompt" and isinstance(text, list):
            return joined(*(part if isinstance(part, str) else "[file]" for part in text))
        return as_text(text.get("value", text) if isinstance(text, dict) else text)
    if kind in _MEDIA:
        return f"[{_MEDIA[kind]}]"
    if kind == "web_search_result":
        return joined(as_word(block.get("title")), as_word(block.get("url")))
    return as_text(item)


def _thought(block: Object) -> str:
    if block.get("redacted") is True:
        return as_word(block.get("summary"))
    text = first(block, "thinking", "reasoning", "text", "reasoningText") or block.get("summary")
    text = text or block.get("content")
    return as_word(text.get("text")) if isinstance(text, dict) else content_text(text or None)


def _result(kind: str, block: Object) -> Result:
    content = first(block, "content", "response", "result", "output", "errorText")
    wrapped = as_object(content)
    wrapper = as_word(wrapped.get("type"))
    if wrapped.keys() == {"type", "value"}:
        content = wrapped["value"]
    elif len(wrapped) == 1 and "response" in block:  # Gemini wants an object around every result
        content = first(wrapped, "result", "output", "content") or content
    failed = kind == "retry-prompt" or block.get("status") == "error" or "error" in wrapper
    return Result(
        content_text(content),
        as_text(first(block, *_RESULT_IDS)) or None,
        as_word(first(block, "name", "tool_name", "toolName")),
        failed or is_error_flag(first(block, "is_error", "isError")) or None,
    )
