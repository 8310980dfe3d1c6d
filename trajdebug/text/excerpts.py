"""Shortening, fencing and measuring text."""

import re
from collections.abc import Callable
from typing import Any

# Control characters but tab and newline, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def clip(text: str, limit: int) -> str:
    """Cut to at most ``limit`` characters, marking the cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int = 120) -> str:
    """Fold white space and clip, for titles and table cells."""
    return clip(" ".join(text.split(maxsplit=limit)), limit)


def in_quotes(text: str, limit: int) -> str:
    """One line in quotation marks that the text cannot close."""
    return "“" + one_line(text, limit).replace("“", '"').replace("”", '"') + "”"


def count(number: int, noun: str) -> str:
    """Write "1 step" or "3 steps"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def map_texts(change: Callable[[str], str], value: Any) -> Any:
    """A copy of a JSON value with each of its texts changed, but not its keys."""
    if isinstance(value, dict):
        return {key: map_texts(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(change, item) for item in value]
    return change(value) if isinstance(value, str) else value


def terminal_safe(text: str) -> str:
    """Spell out control characters, so that a log cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def fence(text: str, label: str = "text") -> str:
    """Wrap in a Markdown fence that the text cannot close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    ticks = "`" * max(3, longest + 1)
    return f"{ticks}{label}\n{text}\n{ticks}"


def estimate_tokens(text: str) -> int:
    """Guess a token count without a tokenizer: four ASCII characters to a token, any other to one."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain
