"""Reads an action written as text: ``Tool[input]``, ``tool(input)``, JSON, or a name and an input."""

import re

from ..records import Call
from ..values import as_object, as_text, as_word, decoded, first

_BRACKETED = re.compile(r"([^\W\d][\w.-]{0,80}+)[ \xa0]?([\[(（【])")
_CLOSING = {"[": "]", "(": ")", "（": "）", "【": "】"}
_WORD = re.compile(r"([^\W\d][\w.-]{0,80}+)(?:[:：]?\s++|$)")
_FENCED = re.compile(r"```([\w-]*+)[ \t]*+\n?")
_INPUT = re.compile(
    r"^[ *#]{0,6}(?:action[ _]input|(?:行动|动作)输入)[ \d*]{0,8}[:：]\**", re.MULTILINE | re.I
)
_AFTER = re.compile(
    r"^[ *#]{0,6}(?:observation|final answer|thought|观察)[ \d*]{0,8}[:：]", re.MULTILINE | re.I
)
_ANSWERS = ("final answer", "最终答案")
UNREADABLE = "(invalid)"


def parse_action(action: str, arguments: str | None = None) -> Call:
    """The call that an action's text stands for. Text of no known shape is kept as its arguments."""
    action = action.strip()
    if arguments is not None:
        return Call(name=action.strip("`*") or UNREADABLE, arguments=arguments.strip())
    language = ""
    if fence := _FENCED.match(action):
        language, action = fence[1], action[fence.end() :].partition("```")[0].strip()
    elif action.startswith("`") and action.endswith("`"):
        action = action.strip("`")
    fields = as_object(decoded(action))
    if name := as_word(first(fields, "action", "name", "tool", "tool_name")):
        given = first(fields, "action_input", "arguments", "args", "input", "tool_input", "parameters")
        return Call(name=name, arguments=action if given is None and len(fields) > 1 else as_text(given))
    if language not in ("", "json"):
        return Call(name=language, arguments=action)
    if (opening := _BRACKETED.match(action)) and (close := action.rfind(_CLOSING[opening[2]])) > 0:
        end = close if close == len(action.rstrip(".。")) - 1 else None
        return Call(name=opening[1], arguments=action[opening.end() if end else opening.end(1) : end])
    if opening:
        return Call(name=opening[1], arguments=action[opening.end(1) :].strip())
    if word := _WORD.match(action):
        return Call(name=word[1], arguments=action[word.end() :])
    return Call(name=UNREADABLE, arguments=action)


def is_answer(call: Call) -> bool:
    """LangChain's JSON agents close with an action of this name, which is a message and no call."""
    return call.name.lower() in _ANSWERS


def split_action(text: str) -> tuple[Call | None, int, bool]:
    """Read what follows an Action label: the call, its length, and whether it is unmistakably one."""
    after = _AFTER.search(text)
    body = text[: after.start()] if after else text
    if given := _INPUT.search(body):
        call, certain = parse_action(body[: given.start()].lstrip("* "), body[given.end() :]), True
    else:
        action = body.lstrip("*").strip()
        call = parse_action(action)
        certain = bool(_BRACKETED.match(action)) and action.endswith(("]", ")"))
    return (None if is_answer(call) else call), len(body), certain
