"""What LangChain's ``message.pretty_print()`` prints, which is how most LangGraph examples show a run."""

import re
from collections.abc import Iterator

from ..chat import ROLES, Message, Result, Transcript
from ..files.source import Source
from ..records import Call, Run
from ..syntax.prefixes import strip_colours
from ..syntax.pyrepr import from_repr
from ..values import Json, Row, as_text

_BANNER = re.compile(r"={10,60}+ (Human|Ai|System|Tool|Function) Message ={10,60}+[ \t]*+$", re.MULTILINE)
_CALLS = re.compile(r"^(?:Invalid )?Tool Calls:[ \t]*+\n", re.MULTILINE)
_CALL = re.compile(r"^  (\S{1,200}) \(([^()\n]{0,200})\)[ \t]*+\n Call ID: [^\n]*+\n?", re.MULTILINE)
_ARGUMENT = re.compile(r"^    (\w{1,80}): ", re.MULTILINE)
_CONSTANTS = {"True": True, "False": False, "None": None}


def is_text(head: str) -> bool:
    return " Message ==" in head and any(_BANNER.match(line) for line in strip_colours(head).split("\n"))


def read_text(source: Source) -> Iterator[Run]:
    transcript = Transcript(source)
    for index, (role, line, body) in enumerate(_sections(source)):
        message = _message(role, body)
        message.index = index
        transcript.take(message, Row(body, f"line {line}"))
    yield transcript.finish()


def _sections(source: Source) -> Iterator[tuple[str, int, str]]:
    role, opened = "", 0
    body: list[str] = []
    for number, line in enumerate(map(strip_colours, source.lines()), 1):
        if banner := _BANNER.match(line):
            if role:
                yield role, opened, "".join(body)
            role, opened, body = banner[1].lower(), number, []
        elif role:
            body.append(line)
        elif line.strip():
            source.stray_lines.append(number)
    if role:
        yield role, opened, "".join(body)


def _message(role: str, body: str) -> Message:
    name = ""
    if body.startswith("Name: "):
        name, _, body = body.removeprefix("Name: ").partition("\n")
    if ROLES[role] == "tool":
        return Message("tool", results=[Result(body.strip(), name=name.strip())])
    text, *lists = _CALLS.split(body) if role == "ai" else [body]
    parts = _CALL.split("".join(lists))[1:]
    calls = [
        Call(
            name=tool,
            id=call_id,
            arguments=_arguments(written.partition("  Args:")[2].lstrip(" \t").lstrip("\n")),
        )
        for tool, call_id, written in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    return Message(ROLES[role], text.strip(), name=name, calls=calls)


def _arguments(written: str) -> str:
    """A line an argument, printed without quotes. Arguments that could not be parsed are one bare line."""
    bare, *parts = _ARGUMENT.split(written)
    if bare.strip():
        return written.strip()
    return as_text({key: _value(text.strip()) for key, text in zip(parts[::2], parts[1::2], strict=True)})


def _value(text: str) -> Json:
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,14})(\.\d{1,15})?", text):
        return float(text) if "." in text else int(text)
    return _CONSTANTS[text] if text in _CONSTANTS else from_repr(text)
