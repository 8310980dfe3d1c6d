"""Finds the actions that an agent wrote into its text, as tags, labels or fenced code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..records import Call
from ..syntax.actions import split_action
from ..values import as_object, as_text, decoded, first
from .tools import parse_call

_TAG = re.compile(
    r"<(?:function=(?P<function>[\w.-]{1,80})|invoke name=\"(?P<invoke>[\w.-]{1,80})\""
    r"|(?P<tag>tool_call|function_call|tool_use|execute(?:_\w{1,20})?|command|bash|shell|python|code|action"
    r"|search|sql|tool|mswea_bash_command)(?: name=\"(?P<name>[\w.-]{1,80})\")?)>"
)
_CERTAIN_TAGS = ("function", "invoke", "tool_call", "function_call", "tool_use", "execute")
_FENCE = re.compile(
    r"^[ \t]{0,8}(`{3,}+)[ \t]*+([\w+#.-]*+)[^\n`]*+\n|(```)(bash|sh|python)[ \t]*+\n", re.MULTILINE
)
_RUNNABLE = {"bash", "sh", "shell", "zsh", "console", "powershell", "python", "py", "python3", "ipython"}
_RUNNABLE |= {"sql", "javascript", "js", "tool_code", "tool_call", "action", "mswea_bash_command"}
_ACTION_LABEL = re.compile(r"\n[ *#]{0,6}+(?i:action|行动|动作)[ \d*]{0,8}[:：]")


class Written(NamedTuple):
    call: Call
    start: int
    end: int
    certain: bool
    """Whether the notation itself says that it was meant to be run."""


def written_actions(text: str) -> list[Written]:
    tags = list(_tags(text)) if "<" in text else []
    if any(found.certain for found in tags):
        return [found for found in tags if found.certain]
    if labelled := _labelled(text):
        return [labelled]
    return _fences(text) or tags or _json_action(text)


def _tags(text: str) -> Iterator[Written]:
    position = 0
    while opening := _TAG.search(text, position):
        tag = opening["tag"] or ("function" if opening["function"] else "invoke")
        certain = tag.startswith(_CERTAIN_TAGS)
        close = text.find(f"</{tag}>", opening.end())
        # The closing tag is often the stop sequence, and so missing from the reply.
        if close < 0 and not (certain and text[opening.end() : opening.end() + 1] in "\n{"):
            return
        body = text[opening.end() : close if close >= 0 else None].strip()
        position = close + len(tag) + 3 if close >= 0 else len(text)
        name = opening["function"] or opening["invoke"] or opening["name"]
        if not name and body.startswith("<function="):
            position = opening.end()
            continue
        call = Call(name=name, arguments=body) if name else _call(tag.removeprefix("execute_"), body)
        yield Written(call, opening.start(), position, certain)


def _fences(text: str) -> list[Written]:
    blocks: list[tuple[str, Written]] = []
    position = 0
    while (at := text.find("```", position)) >= 0 and (opening := _FENCE.search(text, max(position, at - 8))):
        marks, language = opening[1] or opening[3], (opening[2] or opening[4] or "").lower()
        close = text.find(f"\n{marks}", opening.end() - 1)
        close = close if close >= 0 else text.find(marks, opening.end())
        if close < 0:
            break
        position = text.index(marks, close) + len(marks)
        name = "bash" if "bash" in language else "python" if language == "py" else language or "command"
        call = _call(name, text[opening.end() : close].strip("\r\n"))
        blocks.append(
            (language if call.name == name else "action", Written(call, opening.start(), position, False))
        )
    runnable = [block for language, block in blocks if language in _RUNNABLE]
    return runnable or [block for language, block in blocks if not language][-1:]


def _call(name: str, body: str) -> Call:
    """The body as a call in JSON, if it is one, else as the input of the named tool."""
    fields = as_object(decoded(body)) if body.startswith("{") else {}
    if isinstance(fields.get("action"), str) and "action_input" in fields:
        return Call(name=fields["action"], arguments=as_text(fields["action_input"]))
    named = isinstance(first(fields, "name", "tool", "tool_name"), str)
    if named and (
        "call" in name or fields.keys() & {"arguments", "args", "parameters", "input", "tool_input"}
    ):
        return parse_call(fields)
    broken = re.match(r'\{\s*+"name":\s*+"([\w.-]{1,80})"', body) if "call" in name else None
    return Call(name=broken[1] if broken else name, arguments=body)


def _json_action(text: str) -> list[Written]:
    call = _call("", text.strip()) if text.lstrip().startswith("{") else None
    return [Written(call, 0, len(text), False)] if call and call.name else []


def _labelled(text: str) -> Written | None:
    """A ReAct turn inside a chat message."""
    label = _ACTION_LABEL.search(f"\n{text}")  # a search can skip ahead to a newline, but not to a ^
    if not label:
        return None
    end = label.end() - 1
    call, length, certain = split_action(text[end:])
    return Written(call, label.start(), end + length, certain) if call else None
