"""Reads one message: OpenAI, Anthropic, LangChain, Gemini, Bedrock, GenAI, ShareGPT and their kin."""

import re
import unicodedata

from ..outcomes import error_text, is_error_flag, result_failed
from ..records import Call
from ..values import Json, Object, as_list, as_object, as_text, as_time, as_word, first, joined, objects
from . import responses
from .content import content_text, read_content
from .message import Message, Result, Speaker
from .tools import parse_call, parse_calls
from .usage import parse_usage

_SPELLINGS: dict[Speaker, str] = {
    "system": "system developer 系统",
    "user": "user human customer 用户",
    "agent": "assistant ai agent model gpt bot chatbot tool-call function_call 助手",
    "tool": "tool function ipython observation tool-response tool_response tool_result toolresult 工具",
    "environment": "environment env exit",
}
ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_ROLE_KEYS = ("role", "from", "speaker", "sender", "author", "source", "agent", "name")
_CONTENT_KEYS = ("content", "parts", "value", "text", "message", "contents")
_CALL_KEYS = ("tool_calls", "toolCalls", "function_call")
_CALL_HOLDERS = frozenset({*_CALL_KEYS, "tool_call", "additional_kwargs", "tool", "tool_name"})
_LANGCHAIN_TYPES = {"human", "ai", "system", "tool", "function", "chat"}
_LANGCHAIN_CLASS = re.compile(r"(Human|AI|System|Tool|Function|Chat)Message(?:Chunk)?")
_ADDRESSED = re.compile(r"(.{1,100}?) ?\((?:(?:->|→|to) ?(.{1,100})|(.{1,100}))\)")
_PLAIN_KEYS = frozenset({"role", "content", "name", "tool_calls", "tool_call_id", "refusal", "annotations"})


def is_message(raw: Json) -> bool:
    if not isinstance(raw, dict):
        return False
    if isinstance(raw.get("role"), str):
        return any(key in raw for key in (*_CONTENT_KEYS, *_CALL_KEYS))
    if responses.is_item(raw) or _langchain_fields(raw) is not None:
        return True
    if raw.get("kind") in ("request", "response"):
        return "parts" in raw
    named = any(isinstance(raw.get(key), str) for key in _ROLE_KEYS[1:-1])
    says = any(isinstance(raw.get(key), str | list) for key in _CONTENT_KEYS)
    return (named and (says or "tool_calls" in raw)) or ("name" in raw and "content" in raw)


def parse_message(raw: Json) -> Message | None:
    """Read a message of any dialect; None for a row that is no message."""
    if isinstance(raw, list) and len(raw) == 2 and as_word(raw[0]) in ROLES:
        raw = {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return None
    if isinstance(raw.get("role"), str) and "type" not in raw:
        return _parse(raw)
    if responses.is_item(raw):
        return responses.parse_item(raw)
    if (fields := _langchain_fields(raw)) is not None:
        return _parse_langchain(fields)
    if objects(raw.get("choices")):
        reply = as_object(objects(raw["choices"])[0].get("message"))
        return _parse({"role": "assistant", "usage": raw.get("usage"), "model": raw.get("model"), **reply})
    if raw.get("kind") in ("request", "response") and "parts" in raw:
        return _parse({**raw, "role": "user" if raw["kind"] == "request" else "assistant"})
    if is_message(raw.get("message")):
        return parse_message({"timestamp": raw.get("timestamp"), **raw["message"]})
    if "role" not in raw:
        raw = {key.lower(): value for key, value in raw.items()} | raw
    return _parse(raw) if is_message(raw) else None


def _parse(raw: Object) -> Message:
    message = _speaker(raw)
    content = first(raw, *_CONTENT_KEYS)
    if message.role == "tool":
        _read_tool_message(raw, content, message)
    else:
        read_content(content, message)
        if message.dialect == "thought":
            message.thought, message.text, message.dialect = message.text, "", ""
        if not _CALL_HOLDERS.isdisjoint(raw):
            _read_calls(raw, message)
        message.text = message.text or as_word(raw.get("refusal"))
    if not raw.keys() <= _PLAIN_KEYS:
        _read_details(raw, message)
    return message


def _speaker(raw: Object) -> Message:
    written = first(raw, *_ROLE_KEYS)
    label = as_word(written.get("role") if isinstance(written, dict) else written).strip()
    role = ROLES.get(label) or ROLES.get(_plain(label))
    name = as_word(first(raw, "name", "speaker", "sender", "agent_name")) if role else label
    message = Message(role or "agent", name=name, example=name.startswith("example_"))
    if name.endswith(")") and (parts := _ADDRESSED.fullmatch(name)):
        message.name, message.recipient = parts[1], parts[2]
        if (parts[3] or "").lower() in ("thought", "thinking", "reasoning"):
            message.dialect = "thought"
    elif label == "Assistant" and not name:
        message.dialect = "titled"
    return message


def _plain(role: str) -> str:
    """A role as it was typed, such as "User:", or as an enum prints it."""
    return unicodedata.normalize("NFKC", role[:40]).lower().removeprefix("messagerole.").rstrip(".:")


def _read_calls(raw: Object, message: Message) -> None:
    extra = as_object(raw.get("additional_kwargs")) if not raw.get("invalid_tool_calls") else {}
    _add_calls(message, parse_calls(first(raw, *_CALL_KEYS) or first(raw, "function_call", "tool_call")))
    message.calls = message.calls or parse_calls(first(extra, *_CALL_KEYS)) or _flat_call(raw)


def _add_calls(message: Message, calls: list[Call]) -> None:
    """Add calls that may repeat those already found among the content blocks."""
    known = {call.id or call.name for call in message.calls}
    message.calls += [call for call in calls if (call.id or call.name) not in known]


def _flat_call(raw: Object) -> list[Call]:
    """A call in the message's own fields, as in a table with a column for the tool."""
    name = as_word(first(raw, "tool", "tool_name"))
    if not name:
        return []
    arguments = first(raw, "arguments", "args", "tool_args", "tool_arguments", "tool_input", "input")
    result = content_text(first(raw, "tool_result", "tool_output", "result", "observation")) or None
    return [Call(name=name, arguments=as_text(arguments), result=result, error=result_failed(result or ""))]


def _read_tool_message(raw: Object, content: Json, message: Message) -> None:
    if not isinstance(content, str):
        read_content(content, message)
        message.text, message.calls = "", []
    if message.results:
        return
    error = first(raw, "is_error", "isError", "error")
    text = content_text(first(raw, "output", "result") if content is None else content)
    if not text and isinstance(error, str | dict):
        text = error_text(error)
    call_id = first(raw, "tool_call_id", "toolCallId", "tool_use_id", "call_id", "tool_call_ids", "id")
    call_id = call_id[0] if isinstance(call_id, list) and call_id else call_id
    name = as_word(first(raw, "name", "tool_name", "toolName", "function"))
    failed = is_error_flag(error) or raw.get("status") in ("error", "failed")
    message.results.append(Result(text, as_text(call_id) or None, name, failed or None))


def _read_details(raw: Object, message: Message) -> None:
    reasoning = first(raw, "reasoning_content", "reasoning", "thinking", "thought")
    message.thought = message.thought or content_text(reasoning or None)
    message.usage = parse_usage(first(raw, "usage", "usage_metadata", "models_usage", "token_usage"))
    message.time = as_time(first(raw, "timestamp", "created_at", "time", "created"))
    message.model = as_word(first(raw, "model", "model_name"))
    message.example = message.example or raw.get("is_demo") is True
    recipient = as_word(first(raw, "recipient", "to", "receiver"))
    message.recipient = message.recipient or (recipient if recipient not in ("", "all") else None)
    if raw.get("kind") == "request":
        message.instructions = joined(message.instructions, as_word(raw.get("instructions")))
    if message.role != "agent":
        return
    if is_error_flag(error := first(raw, "error", "errorMessage")):
        message.error = error_text(error)
    blocks = {as_word(block.get("type")) for block in objects(raw.get("content"))}
    if raw.get("type") == "message" and ("output_text" in blocks or "status" in raw):
        message.fragment, message.dialect = True, responses.DIALECT
    elif raw.get("type") == "message":
        message.reply = as_word(raw.get("id"))


def _langchain_fields(raw: Object) -> Object | None:
    """The fields of a LangChain message in the flat, ``lc`` constructor, ``data`` or repr form."""
    kind, fields = as_word(raw.get("type")), raw
    if kind == "constructor" or "__class__" in raw:
        kind = as_word(raw.get("__class__") or (as_list(raw.get("id")) or [""])[-1])
        fields = as_object(raw.get("kwargs")) or raw
    elif isinstance(raw.get("data"), dict):
        fields = raw["data"]
    if named := _LANGCHAIN_CLASS.fullmatch(kind):
        kind = named[1].lower()
    if kind not in _LANGCHAIN_TYPES or not ("content" in fields or "tool_calls" in fields):
        return None
    return {**fields, "role": fields.get("role", "ai") if kind == "chat" else kind}


def _parse_langchain(fields: Object) -> Message:
    extra, metadata = as_object(fields.get("additional_kwargs")), as_object(fields.get("response_metadata"))
    message = _parse({"reasoning_content": extra.get("reasoning_content"), **fields})
    message.dialect = "langgraph"
    for raw in objects(fields.get("invalid_tool_calls")):
        call = parse_call(raw)
        call.error = True
        message.error = message.error or as_text(raw.get("error"))
        _add_calls(message, [call])
    message.usage = message.usage or parse_usage(first(metadata, "token_usage", "usage"))
    message.model = as_word(first(metadata, "model_name", "model"))
    return message
