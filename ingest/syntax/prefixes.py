"""The prefixes that loggers, containers and CI put before each line."""

import re

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|CRITICAL|FATAL)"
_PIECE = re.compile(
    rf"(?P<level>(?i:\b{_LEVEL}\b))|(?P<digits>\d+)|(?P<name>[A-Za-z_<]{{2}}[\w.<>-]*)|(?P<space>[ \t]+)|."
)
_SIGN = re.compile(rf"\d:\d\d:\d\d|\d{{4}}-\d\d-\d\d|\b{_LEVEL}\b|^\S+ +\| |^\[[^\]]+\]|^\d{{10}}|^>+ ")
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
MAX_PREFIX = 200


def is_log_prefix(text: str) -> bool:
    """Whether this holds a time, a level or a service's name, as a log line's opening does."""
    return len(text) <= MAX_PREFIX and bool(_SIGN.search(text))


def prefix_pattern(example: str) -> re.Pattern[str]:
    """A pattern for the prefixes of other lines, which differ from this one in times, levels and names."""
    pieces = {"level": rf"(?i:{_LEVEL})", "digits": r"\d++", "name": r"[\w.<>-]++", "space": r"[ \t]++"}
    body = "".join(
        pieces[piece.lastgroup] if piece.lastgroup else re.escape(piece[0])
        for piece in _PIECE.finditer(example.rstrip())
    )
    padding = len(example) - len(example.rstrip())
    return re.compile(rf"{body}[ \t]{{0,{padding}}}")


def strip_prefix(line: str, pattern: re.Pattern[str] | None) -> str:
    found = pattern.match(line) if pattern else None
    return line[found.end() :] if found else line


def strip_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text
