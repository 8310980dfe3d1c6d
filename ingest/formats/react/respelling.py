"""Gives the usual labels to a log that marks its steps in some other way.

Each of these marks is also ordinary text, so it counts only in a log that lacks the usual label.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .blocks import open_block
from .lines import Piece

_OPENING_LINES = 400
_WORDS = "task|question|thought|think(?:ing)?|reasoning|action[ _]input|action|observation|final[ _]answer"
_TAG = re.compile(rf"<(/?)({_WORDS}|answer)>", re.IGNORECASE)
_DASHED = re.compile(rf"^((?:{_WORDS})(?: \d{{1,6}})?) (?:[-–—=]|[-=]>) ", re.IGNORECASE)
_RUN_ON = re.compile(
    r"(?<!Final)(?: [|;]| ->)? (?=(?:Action(?: Input)?|Observation|Final Answer)(?: \d{1,6})?: )"
)
_LEAD = r"^([ \t*#-]{0,8})"
_COLON = r"(?=(?: \d{1,6})?\*{0,2}[:：])"
_TOOL = re.compile(rf"{_LEAD}(?:Tool(?: [Cc]all)?|工具){_COLON}")
_INPUT = re.compile(rf"{_LEAD}(?:Input|Args|Arguments|Parameters|参数){_COLON}")
_RESULT = re.compile(
    rf"{_LEAD}(?:(?:Tool |Action )?(?:Result|Output|Response)|Environment|结果|返回|输出){_COLON}"
)


def respelled(pieces: Iterable[Piece]) -> Iterator[Piece]:
    rest = iter(pieces)
    opening = list(islice(rest, _OPENING_LINES))
    found: Iterator[Piece] = chain(opening, rest)
    labelled: set[str] = set()
    for piece in opening:
        if block := open_block(piece.text, piece.line):
            labelled.add(f"bare {block.kind}" if block.bare else block.kind)
        if "chain" in labelled or piece.voice or {"action", "observation"} <= labelled:
            return found
    if "action" not in labelled:
        found = (piece._replace(text=text) for piece in found for text in _with_colons(piece.text, labelled))
    return _with_calls_labelled(found, labelled)


def _with_colons(text: str, labelled: set[str]) -> list[str]:
    """The lines that a line stands for, where no action has a label with a colon at the start of a line."""
    block = open_block(text, 0)
    if block and block.bare and "bare action" in labelled:
        return [f"{block.label.rstrip()}: {block.parts[0]}"]
    if block and block.kind == "thought":
        return _as_lines(_RUN_ON.sub("\n", text))
    if "thought" in labelled:
        return [text]
    if text.lstrip().startswith("<") or text.rstrip().endswith(">"):
        return _as_lines(_TAG.sub(lambda tag: "\n" if tag[1] else f"\n{tag[2]}: ", text))
    return [_DASHED.sub(r"\1: ", text)]


def _as_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*+\n|[^\n]++", text)


def _with_calls_labelled(pieces: Iterator[Piece], labelled: set[str]) -> Iterator[Piece]:
    """Read "Tool" after a thought, and "Input" and "Result" after an action."""
    current = ""
    for piece in pieces:
        text = piece.text
        if current == "thought" and "action" not in labelled:
            text = _TOOL.sub(r"\1Action", text)
        if current == "action" and "input" not in labelled:
            text = _INPUT.sub(r"\1Action Input", text)
        if current in ("action", "input") and "observation" not in labelled:
            text = _RESULT.sub(r"\1Observation", text)
        if block := open_block(text, piece.line):
            # What follows the closing action is a verdict on the run.
            closes = block.kind == "action" and block.text.lower().startswith("finish")
            current = "answer" if closes else block.kind
        yield piece._replace(text=text)
