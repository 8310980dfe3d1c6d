"""What a span's attributes mean: GenAI, OpenInference, OpenLLMetry, MLflow and the Vercel AI SDK."""

from ...chat import content_text, parse_usage
from ...records import Usage
from ...traces import Kind, Span
from ...values import (
    Json,
    Object,
    Row,
    as_count,
    as_object,
    as_text,
    as_time,
    as_word,
    decoded,
    dig,
    first,
    objects,
)
from .attributes import attributes_of, listed
from .log_records import Event

_ADK = "gcp.vertex.agent."
_KIND_KEYS: tuple[str, ...] = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "mlflow.spanType",
)
_KIND_KEYS += ("langfuse.observation.type", "ai.operationId", "llm.request.type")
_KIND_WORDS: dict[Kind, str] = {
    "model": "llm chat text_completion generate_content call_llm completion chat_model generation "
    "dogenerate dostream",
    "tool": "tool execute_tool toolcall retriever",
    "agent": "agent invoke_agent",
}
_KINDS = {word: kind for kind, words in _KIND_WORDS.items() for word in words.split()}
_INPUTS = (
    "input.value",
    "traceloop.entity.input",
    "mlflow.spanInputs",
    "langfuse.observation.input",
    "ai.prompt",
)
_OUTPUTS: tuple[str, ...] = ("output.value", "gen_ai.output", "traceloop.entity.output", "mlflow.spanOutputs")
_OUTPUTS += ("langfuse.observation.output",)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_TOOL_INPUTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "tool_arguments",
    "ai.toolCall.args",
    f"{_ADK}tool_call_args",
)
_TOOL_OUTPUTS = ("gen_ai.tool.call.result", "tool_response", "ai.toolCall.result", f"{_ADK}tool_response")
_PROMPT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_REPLY_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHED_TOKENS = ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read")
_BLOCK_TYPES = {
    "text",
    "image",
    "image_url",
    "input_text",
    "input_image",
    "output_text",
    "tool_use",
    "tool_result",
}
_STARTS = (
    "startTimeUnixNano",
    "start_time_unix_nano",
    "start_time",
    "startTime",
    "timestamp",
    "timeUnixNano",
)
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")


def read_span(row: Row, attributes: Object, span_id: str, parent: str, logged: list[Event]) -> Span:
    """``logged`` holds the events that came as log records of their own."""
    raw = row.value
    events = [(as_word(event.get("name")), attributes_of(event)) for event in objects(raw.get("events"))]
    # Pydantic AI lists them in an attribute.
    events += [
        (as_word(event.get("event.name")), event) for event in objects(decoded(attributes.get("events")))
    ]
    events += logged
    for name, fields in events:
        if name.startswith(("gen_ai.client.", "gen_ai.content.")):
            attributes = fields | attributes
    span = Span(
        id=span_id,
        parent=parent,
        kind=_kind(attributes, raw, events),
        name=as_word(first(raw, "name", "operationName", "span_name")),
        start=as_time(first(raw, *_STARTS)),
        end=as_time(first(raw, *_ENDS)),
        input=first(attributes, "gen_ai.input.messages", *_INPUTS),
        output=first(attributes, "gen_ai.output.messages", *_OUTPUTS),
        error=_error(raw, attributes, events),
        place=row.place,
        raw=raw,
    )
    if span.kind == "model":
        _read_model_call(span, attributes, events)
    elif span.kind == "tool":
        _read_tool_call(span, attributes, events)
    elif span.kind == "agent":
        span.name = as_word(first(attributes, "gen_ai.agent.name", "agent.name")) or span.name.removesuffix(
            ".run"
        )
    return span


def _kind(attributes: Object, raw: Object, events: list[Event]) -> Kind:
    if "(merged" in as_word(attributes.get("gen_ai.tool.name")):
        return "other"  # Google ADK's summary of parallel calls, each of which has a span too
    for written in (*(attributes.get(key) for key in _KIND_KEYS), raw.get("span_kind")):
        if kind := _KINDS.get(as_word(written).strip('"').rpartition(".")[2].lower()):
            return kind
    if any(key in attributes for key in _KIND_KEYS[:2]):
        return "other"
    if "gen_ai.tool.name" in attributes:
        return "tool"
    prompt = first(attributes, "gen_ai.prompt.0.role", "gen_ai.input.messages", "gen_ai.prompt")
    prompt = prompt or decoded(attributes.get(f"{_ADK}llm_request"))
    return "model" if prompt or any(name == "gen_ai.choice" for name, _ in events) else "other"


def _error(raw: Object, attributes: Object, events: list[Event]) -> str:
    status = as_object(raw.get("status"))
    code = (
        first(status, "code", "status_code") or raw.get("status_code") or attributes.get("otel.status_code")
    )
    if code != 2 and "error" not in as_word(code).lower() and attributes.get("error") is not True:
        return ""
    raised = [fields.get("exception.message") for name, fields in events if name == "exception"]
    described = first(status, "message", "description") or raw.get("status_message")
    return (
        as_text(described or attributes.get("otel.status_description") or next(iter(raised), None)) or "error"
    )


def _read_model_call(span: Span, attributes: Object, events: list[Event]) -> None:
    prompt = _messages(attributes, "llm.input_messages") or _messages(attributes, "gen_ai.prompt")
    prompt = prompt or [_event_message(name, fields) for name, fields in events if name.endswith(".message")]
    span.input = (
        prompt or first(attributes, "ai.prompt.messages") or span.input or attributes.get("gen_ai.prompt")
    )
    reply = _messages(attributes, "llm.output_messages") or _messages(attributes, "gen_ai.completion")
    reply = reply or [_event_message(name, fields) for name, fields in events if name == "gen_ai.choice"]
    span.output = reply or _unlisted_reply(attributes) or span.output or attributes.get("gen_ai.completion")
    span.input = span.input or decoded(attributes.get(f"{_ADK}llm_request"))
    span.output = span.output or decoded(attributes.get(f"{_ADK}llm_response")) or span.output
    span.instructions = content_text(decoded(attributes.get("gen_ai.system_instructions")))
    schemas = [tool.get("tool.json_schema") for tool in listed(attributes, "llm.tools")]
    span.tools = schemas or listed(attributes, "llm.request.functions")
    span.tools = span.tools or first(
        attributes, "gen_ai.tool.definitions", "ai.prompt.tools", "mlflow.chat.tools"
    )
    span.model = as_word(first(attributes, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"))
    counts = [as_count(first(attributes, *keys)) for keys in (_PROMPT_TOKENS, _REPLY_TOKENS, _CACHED_TOKENS)]
    if any(counts):
        span.usage = Usage(prompt=counts[0], completion=counts[1], cached=counts[2])
    span.usage = span.usage or parse_usage(decoded(attributes.get("mlflow.chat.tokenUsage")))


def _read_tool_call(span: Span, attributes: Object, events: list[Event]) -> None:
    logged = dict(events)
    span.name = as_word(first(attributes, *_TOOL_NAMES)) or span.name.removeprefix("execute_tool ")
    span.call_id = as_word(
        first(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    )
    span.input = (
        first(attributes, *_TOOL_INPUTS) or span.input or dig(logged, "gen_ai.tool.message", "content")
    )
    outputs = [attributes[key] for key in (*_TOOL_OUTPUTS, *_OUTPUTS) if key in attributes]
    span.output = outputs[0] if outputs else span.output or decoded(dig(logged, "gen_ai.choice", "message"))


def _messages(attributes: Object, name: str) -> list[Object]:
    """Rebuild messages that were flattened into numbered keys."""
    messages = []
    for item in listed(attributes, name):
        fields = {key.removeprefix("message."): value for key, value in item.items()}
        parts = [
            {"type": part.get("message_content.type") or "text", "text": part.get("message_content.text")}
            for part in listed(fields, "contents")
        ]
        calls = [
            {key.removeprefix("tool_call.").removeprefix("function."): value for key, value in call.items()}
            for call in listed(fields, "tool_calls")
        ]
        if "function_call_name" in fields:
            calls.append(
                {
                    "name": fields["function_call_name"],
                    "arguments": fields.get("function_call_arguments_json"),
                }
            )
        parts = [part for part in parts if part["type"] != "tool_use"]  # repeated among the calls
        content = _blocks(fields.get("content")) or parts or fields.get("parts") or None
        kept: Object = {key: fields[key] for key in ("name", "tool_call_id") if key in fields}
        messages.append(
            {"role": fields.get("role") or "assistant", "content": content, "tool_calls": calls, **kept}
        )
    return messages


def _blocks(content: Json) -> Json:
    """Content blocks that were written into one attribute as JSON. Other text stays as it is."""
    blocks = objects(decoded(content)) if as_word(content).startswith("[") else []
    kinds = {as_word(block.get("type")) for block in blocks}
    return blocks if kinds and kinds <= _BLOCK_TYPES else content


def _event_message(name: str, fields: Object) -> Object:
    """The older GenAI conventions record each message as an event of the span."""
    content = decoded(first(fields, "content", "message"))
    if isinstance(content, dict) and content.keys() & {"role", "tool_calls", "parts"}:
        return {"role": "assistant", **content}
    if isinstance(content, dict) and content.keys() == {"content"}:
        fields, content = content, decoded(content["content"])
    role = "assistant" if name == "gen_ai.choice" else name.split(".")[-2]
    blocks = any(block.keys() & {"text", "toolUse", "toolResult"} for block in objects(content))
    return {**fields, "role": role, "content": content if blocks else first(fields, "content", "message")}


def _unlisted_reply(attributes: Object) -> Json:
    """A reply recorded as its text and its calls, by the Vercel AI SDK and by any-agent."""
    calls = [
        {"name": call["tool.name"], "arguments": call.get("tool.args")}
        for call in objects(decoded(attributes.get("gen_ai.output")))
        if "tool.name" in call
    ] or attributes.get("ai.response.toolCalls")
    text = attributes.get("ai.response.text")
    return {"role": "assistant", "content": text, "tool_calls": calls} if calls or text else None
