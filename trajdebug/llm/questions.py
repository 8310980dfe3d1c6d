"""Questions that a feature builds for ``ModelJob.ask_all``. Both mask secrets and work by every route.

A question's name is part of its key in the cache, so one question under five names is sampled five times.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trajdebug.diagnosis.judge.questions import Question, R, render
from trajdebug.ingest import Record
from trajdebug.text import fence, map_texts, mask


class ToolCall(Record):
    name: str
    arguments: str


class Turn(Record):
    text: str = ""
    calls: list[ToolCall]


@dataclass(frozen=True, kw_only=True)
class Chat(Question[Turn]):
    """A server gets ``conversation`` as it is. A program gets the prompt, which spells it out."""

    conversation: dict[str, Any]


def question(
    name: str, prompt: str, reply: type[R], *, check: Callable[[R], None] | None = None
) -> Question[R]:
    """``check`` may raise ValueError to have the question asked again. Such a reply is never cached."""
    system = render("question", schema=reply.model_json_schema())
    return Question(name=name, system=system, prompt=mask(prompt), reply=reply, check=check)


def next_turn(name: str, messages: Sequence[Any], tools: Sequence[Any] = ()) -> Chat:
    """What an agent would do next, given its own messages and tools in OpenAI's form. No call is made."""
    conversation = map_texts(mask, {"messages": list(messages)} | ({"tools": list(tools)} if tools else {}))
    system = (
        "Write the assistant's next turn in the conversation below. Reply with one JSON object only: "
        '{"text": "what it says", "calls": [{"name": "a tool", "arguments": "its arguments, as JSON text"}]}'
    )
    prompt = fence(json.dumps(conversation, ensure_ascii=False), "json")
    return Chat(name=name, system=system, prompt=prompt, reply=Turn, conversation=conversation)
