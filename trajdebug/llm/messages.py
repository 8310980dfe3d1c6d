"""A question as a chat request, and a chat reply as a validated record."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from trajdebug.diagnosis.judge.questions import Question, R
from trajdebug.text import estimate_tokens, one_line

_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_OBJECTS = 50


@dataclass(frozen=True, kw_only=True)
class Request:
    id: str
    """At most 64 letters, digits and hyphens, which every batch API takes."""
    messages: list[dict[str, str]]
    reply: type[BaseModel]
    last_step: int | None = None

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
    return Request(id=request_id, messages=messages, reply=question.reply, last_step=question.last_step)


def read_completion(body: Any) -> Reply:
    """Read a chat completion in OpenAI's shape."""
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, finish = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
        refusal = refusal or (finish == "content_filter" and "a content filter stopped the reply")
        return Reply(
            content=str(content),
            cut_off=finish == "length",
            failure=f"the model refused ({one_line(str(refusal), 200)})" if refusal else "",
            input_tokens=int(usage.get("prompt_tokens") or 0) or None,
            output_tokens=int(usage.get("completion_tokens") or 0) or None,
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        return Reply(failure="the response held no message")


def parse(question: Question[R], reply: Reply) -> R:
    """The validated answer, wherever it stands among prose or fences. ValueError says what is wrong."""
    if reply.failure:
        raise ValueError(reply.failure)
    text = reply.content
    if not text.lstrip().startswith("{"):
        thinking, closed, answer = text.partition("</think>")
        text = answer if closed else thinking.partition("<think>")[0]
    problem = "it held no JSON object" if text.strip() else "it was empty"
    # The longest object is the answer; shorter ones are examples, or pieces of a broken one.
    if document := max(_objects(text), key=len, default=None):
        try:
            record = question.reply.model_validate_json(document)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
            problem = f"it did not have the right form ({one_line('; '.join(faults), 300)})"
        else:
            if question.check:
                question.check(record)
            return record
    raise ValueError("it was cut off at the length limit, so be briefer" if reply.cut_off else problem)


def _objects(text: str) -> Iterator[str]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        try:
            document, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.start() + 1
        else:
            # Half of a surrogate pair is legal JSON, but cannot be stored or shown.
            yield json.dumps(document, ensure_ascii=False).encode(errors="replace").decode()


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
