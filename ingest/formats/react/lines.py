"""The lines of a text log, without logger prefixes, and with the voice that LangChain's colours give them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...files.source import Source
from ...syntax.prefixes import MAX_PREFIX, is_log_prefix, prefix_pattern, strip_colours, strip_prefix

Voice = Literal["", "model", "tool", "uncoloured"]

_LABEL_INSIDE = re.compile(
    r"(?<=[\s:|\]>])(?:[*#]{0,4}(?:thought|action|observation|question|思考|行动|观察|问题)[ \d*]{0,8}[:：]"
    r"|(?:\x1b\[1m)?> Entering new )",
    re.IGNORECASE,
)
# Copying from a terminal or a notebook can lose the escape character, or spell it out.
_COLOUR = re.compile(r"(?:\x1b|←|\^\[|\\x1b|\\u001b|\\033)?\[([0-9;]{1,12})m")
_CHAIN_OPENS = re.compile(r"\[1m> Entering new ")
_CHAIN_CLOSES = "> Finished chain"
_GREEN, _RESET, _STYLES = "32;1", "0", ("1", "1;3")
# What the HTTP client of the model's SDK logs between the steps.
_REQUEST_NOTICE = re.compile(r'[^\n]{0,80}HTTP Request: POST \S{1,300} "HTTP/[\d.]{1,3} 200 OK"$')
_GLUED = re.compile(r"(?<=[^\s*#])(?=(?:Thought|Action|Final Answer): )")


class Piece(NamedTuple):
    """A line, or the part of one that has one colour."""

    line: int
    text: str
    voice: Voice = ""


def line_prefix(head: str) -> re.Pattern[str] | None:
    """What a logger put before the labelled lines, if it did."""
    for line in head.split("\n", 400)[:400]:
        if _LABEL_INSIDE.match(f" {line[:40]}", 1):
            break
        label = _LABEL_INSIDE.search(line, 0, MAX_PREFIX + 30)
        prefix = line[: label.start()] if label else ""
        if "{" not in prefix and is_log_prefix(strip_colours(prefix)):
            return prefix_pattern(prefix)
    return None


def pieces(source: Source) -> Iterator[Piece]:
    prefix = line_prefix(source.head)
    voice: Voice = ""
    in_plain_chain = False
    is_prompted = "\n> think: " in source.head  # the paper's text games mark actions with a prompt sign
    for number, line in enumerate(source.lines(), 1):
        line = strip_prefix(line, prefix)
        if _REQUEST_NOTICE.match(line):
            source.stray_lines.append(number)
            continue
        if is_prompted and line.startswith("> "):
            yield from (Piece(number, f"Act: {line[2:]}"), Piece(number, "Obs: "))
            continue
        if not voice and not _CHAIN_OPENS.search(line):
            line = strip_colours(line)
            in_plain_chain = line.startswith("> Entering new ") or (
                in_plain_chain and _CHAIN_CLOSES not in line
            )
            yield from (Piece(number, text) for text in (_GLUED.split(line) if in_plain_chain else [line]))
            continue
        voice = voice or "uncoloured"
        for position, part in enumerate(_COLOUR.split(line)):
            if position % 2:
                voice = _voice(part, voice)
            elif part:
                yield Piece(number, part, voice)


def _voice(code: str, current: Voice) -> Voice:
    """LangChain prints the model in green, and each tool in some other colour."""
    if code in _STYLES:
        return current
    return "uncoloured" if code == _RESET else "model" if code == _GREEN else "tool"
