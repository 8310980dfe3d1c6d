"""A question as a chat request, and a chat reply as a validated record."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from trajdebug.diagnosis.judge.questions import Question, R
from trajdebug.llm.questions import Chat
from trajdebug.text import estimate_tokens, one_line

_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_OBJECTS = 500


@dataclass(frozen=True, kw_only=True)
class Request:
    id: str
    """At most 64 letters, digits and hyphens, which every batch API takes."""
    messages: list[dict[str, str]]
    reply: type[BaseModel]
    last_step: int | None = None
    conversation: dict[str, Any] | None = None

    def body(self, *, with_schema: bool) -> dict[str, Any]:
        """The request in OpenAI's form, less the model and the limit."""
        schema = {"response_format": self.response_format} if with_schema else {}
        return self.conversation or {"messages": self.messages, **schema}

    @property
    def text(self) -> str:
        """The request as one prompt, for a program or a chat window."""
        return "\n\n".join(message["content"] for message in self.messages)

    @property
    def tokens(self) -> int:
        return sum(estimate_tokens(message["content"]) for message in self.messages)

    @property
    def response_format(self) -> dict[str, Any]:
        schema = _strict(self.reply.model_json_schema())
        for part in schema.get("$defs", {}).values() if self.last_step else ():
            if step := part["properties"].get("step"):
                step.update(minimum=step.get("minimum", 0), maximum=self.last_step)
        name = re.sub(r"\W", "_", self.reply.__name__)
        return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


@dataclass(frozen=True, kw_only=True)
class Reply:
    content: str = ""
    calls: list[dict[str, str]] | None = None
    """None where the route knows nothing of tool calls."""
    cut_off: bool = False
    failure: str = ""
    """Why there is no answer, such as a refusal."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def fingerprint(question: Question[R], *scope: str | None) -> str:
    """A hash of all that decides the reply, but the hints: better rules must not void replies paid for."""
    prompt = "".join(question.prompt.rsplit(question.hints, 1)) if question.hints else question.prompt
    parts = [*scope, question.name, question.system, prompt]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def to_request(question: Question[R], request_id: str, problem: str = "") -> Request:
    prompt = question.prompt
    if problem:
        prompt += (
            f"\n\nAn earlier reply to this could not be used: {problem}. Reply again, in the form above."
        )
    messages = [{"role": "system", "content": question.system}, {"role": "user", "content": prompt}]
    return Request(
        id=request_id,
        messages=messages,
        reply=question.reply,
        last_step=question.last_step,
        conversation=question.conversation if isinstance(question, Chat) else None,
    )


def read_completion(body: Any) -> Reply:
    """Read a chat completion in OpenAI's shape."""
    try:
        choice = body["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
        refusal = refusal or (finish == "content_filter" and "a content filter stopped the reply")
        return Reply(
            content=str(content),
            calls=[call["function"] for call in message.get("tool_calls") or []],
            cut_off=finish == "length",
            failure=f"the model refused ({one_line(str(refusal), 200)})" if refusal else "",
            **read_usage(body.get("usage")),
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        return Reply(failure="the response held no message")


def read_usage(usage: Any) -> dict[str, Any]:
    """A reply's token counts, in OpenAI's words or in Anthropic's, where cached tokens are counted apart."""

    def counted(*keys: str) -> int | None:
        numbers = map(usage.get, keys) if isinstance(usage, dict) else ()
        return sum(number for number in numbers if isinstance(number, int)) or None

    cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
    return {
        "input_tokens": counted("prompt_tokens") or counted("input_tokens", *cached),
        "output_tokens": counted("completion_tokens") or counted("output_tokens"),
    }


def parse(question: Question[R], reply: Reply) -> R:
    """The validated answer, wherever it stands among prose or fences. ValueError says what is wrong."""
    if reply.failure:
        raise ValueError(reply.failure)
    text = reply.content
    if isinstance(question, Chat) and reply.calls is not None and not reply.cut_off:
        text = json.dumps({"text": text, "calls": reply.calls}) if text or reply.calls else ""
    elif reply.calls:
        # Some APIs hold a model to a schema by making it call a tool.
        text += str(reply.calls[0].get("arguments"))
    if not text.lstrip().startswith("{"):
        thinking, closed, answer = text.partition("</think>")
        text = answer if closed else thinking.partition("<think>")[0]
    problem = "it held no JSON object in the form asked for" if text.strip() else "it was empty"
    fields = question.reply.model_fields.keys()
    # The answer has most of the fields, and comes after any draft. The rest are examples or quotes.
    document = max(objects_in(text)[::-1] or [{}], key=lambda found: len(fields & found.keys()))
    if fields & document.keys():
        try:
            # Half of a surrogate pair is legal JSON, but cannot be stored or shown.
            record = question.reply.model_validate_json(
                json.dumps(document, ensure_ascii=False).encode(errors="replace")
            )
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
            problem = f"it did not have the right form ({one_line('; '.join(faults), 300)})"
        else:
            if question.check:
                question.check(record)
            return record
    elif any(f'"{field}"' in text for field in fields):
        problem = "its JSON was broken or incomplete"
    raise ValueError("it was cut off at the length limit, so be briefer" if reply.cut_off else problem)


def objects_in(text: str) -> list[dict[str, Any]]:
    """The JSON objects that stand among other text, in order."""
    decoder, position, found = json.JSONDecoder(strict=False), 0, []
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            document, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            found.append(document)
    return found


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """OpenAI's strict mode wants every property required, no defaults, and no other properties."""
    strict = {key: value for key, value in schema.items() if key not in ("default", "title")}
    for key in ("$defs", "properties"):
        if key in schema:
            strict[key] = {name: _strict(inner) for name, inner in schema[key].items()}
    if "items" in schema:
        strict["items"] = _strict(schema["items"])
    if "anyOf" in schema:
        strict["anyOf"] = [_strict(inner) for inner in schema["anyOf"]]
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict
