"""A list of messages, bare or inside a request, a response or a harness's wrapper.

OpenAI chat, OpenAI Responses, Anthropic and LangChain logs differ only in the dialect of their messages.
"""

from collections.abc import Iterable, Iterator

from ..chat import content_text, is_message, parse_message, parse_tools, parse_usage, read_conversation
from ..files.source import Source
from ..grouping import grouped, run_key
from ..outcomes import error_text, is_error_flag, outcome_of
from ..records import Run, Step
from ..unplaced import checked
from ..values import Json, Object, Row, as_object, as_text, as_time, as_word, decoded, dig, first, joined

_LISTS: tuple[str, ...] = (
    "messages",
    "history",
    "traj",
    "trajectory",
    "conversation",
    "conversations",
    "chat_history",
)
_LISTS += ("contents", "items", "input", "prompt")
_REQUESTS = ("responses_create_params", "request", "body")
_SYSTEM = ("system", "system_prompt", "instructions", "system_instruction", "systemInstruction", "policy")


def is_row(value: Object) -> bool:
    return is_message(value) or ("Role" in value and parse_message(value) is not None)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    opened: set[str] = set()

    def conversation(row: Row) -> str:
        """Only a prompt opens a conversation: some tools give each reply a run id of its own."""
        key = run_key(row)
        if key and key not in opened and (message := parse_message(row.value)):
            opened.update([key] if message.role in ("system", "user") or not opened else [])
        return key if key in opened else ""

    for messages in grouped(rows, conversation, source):
        last = {
            key: value
            for key, value in as_object(messages[-1].value).items()
            if key in ("outcome", "resolved")
        }
        yield checked(read_conversation(messages, source, Run(outcome=outcome_of(last))), messages)


def is_document(value: Object) -> bool:
    if "role" in value and is_message(value):
        return False
    return bool(
        _message_key(_request(Row(value)).value) or _holds_messages(_response(Row(value)).value.get("output"))
    )


def read_document(document: Row, source: Source) -> Iterator[Run]:
    request, response = _request(document), _response(document)
    fields = {**document.value, **response.value, **request.value}
    prompts = first(fields, *_SYSTEM)
    run = Run(
        task=as_word(first(document.value, "question", "task", "problem_statement")),
        instructions=_instructions(prompts),
        outcome=outcome_of(document.value),
        model=as_word(first(fields, "model", "model_name")) or None,
        tools=parse_tools(first(fields, "tools", "functions") or dig(fields, "toolConfig", "tools")),
    )
    rows = _request_rows(request)
    asked = len(rows)
    read_conversation(rows + _response_rows(response, document), source, run, agents=as_object(prompts))
    run.task = run.task or as_word(first(fields, "instruction", "goal", "query", "prompt", "input"))
    _add_response_details(run, response.value, asked)
    if run.format == "openai-chat" and "system" in fields and "max_tokens" in fields:
        run.format = "anthropic-messages"
    yield checked(run, rows)


def _holds_messages(value: Json) -> bool:
    items = decoded(value)
    return isinstance(items, list) and any(is_message(item) or parse_message(item) for item in items[:20])


def _message_key(value: Object) -> str | None:
    return next((key for key in _LISTS if key in value and _holds_messages(value[key])), None)


def _request(document: Row) -> Row:
    key = next((key for key in _REQUESTS if isinstance(document.value.get(key), dict)), None)
    return document.child(key) if key and not _message_key(document.value) else document


def _response(document: Row) -> Row:
    return document.child("response") if isinstance(document.value.get("response"), dict) else document


def _request_rows(request: Row) -> list[Row]:
    if key := _message_key(request.value):
        found = request.child(key)
        return Row(decoded(found.value), found.place).items()
    text = as_word(request.value.get("input"))
    return [Row({"role": "user", "content": text}, request.child("input").place)] if text else []


def _response_rows(response: Row, document: Row) -> list[Row]:
    for key in ("output", "completion"):
        if _holds_messages(response.value.get(key)):
            return response.child(key).items()
    if response.value.get("choices") or (response is not document and is_message(response.value)):
        return [response]
    return []


def _instructions(prompts: Json) -> str:
    if isinstance(prompts, dict) and "parts" in prompts:
        return content_text(prompts["parts"])
    if isinstance(prompts, dict) and "type" not in prompts:
        return joined(*(as_text(prompt) for prompt in prompts.values()))
    return content_text(prompts)


def _add_response_details(run: Run, response: Object, asked: int) -> None:
    """A response's tokens and time belong to its reply, and its error to a reply that never came."""
    replies = [step for step in run.steps if step.role == "agent" and (step.message or 0) >= asked]
    if replies:
        replies[-1].usage = replies[-1].usage or parse_usage(response.get("usage"))
        replies[0].time = replies[0].time or as_time(first(response, "created_at", "created"))
    error = response.get("error")
    if isinstance(error, str | dict) and is_error_flag(error):
        text = error_text(error)
        run.steps.append(Step(step=len(run.steps) + 1, actor="environment", role="environment", error=text))
