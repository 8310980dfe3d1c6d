"""Reads through the escapes that logs wrap text in, and finds the way back to the text as written."""

import html
import re
import string
from array import array
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote

Span = tuple[int, int]

# Any run of backslashes counts as one, so JSON inside JSON reads the same at every depth.
_BACKSLASHES_AND_MARKUP = re.compile(
    r"(\\\\*(?:(?:u001[bB]|x1[bB])\[[\d;]{0,20}m|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt]|)"
    r"|&(?:amp;)*(?:amp|lt|gt|quot|apos|#\d{2,5}|#x[0-9a-fA-F]{2,4});"
    r"|\x1b\[[\d;]{0,20}m)"
)
_PERCENTS = re.compile(
    r"(%(?:25)?(?:[2-7][0-9a-fA-F]|0[9aAdD]|[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3}))"
)
_LAYERS = (_BACKSLASHES_AND_MARKUP, _PERCENTS)
# With each digit of Base64 turned into "a", a stretch opens with a literal, which is found far faster.
_SHAPES = bytes.maketrans(f"{string.ascii_letters}{string.digits}+/".encode(), b"a" * 64)
_BASE64 = re.compile(b"a" * 20 + rb"a*(?:(?<=a{60})\r?\na+)*")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "": ""}


def has_escapes(text: str) -> bool:
    return "\\" in text or "&" in text or "\x1b" in text or "%" in text


def readings(text: str) -> list[str]:
    """The text as written, then without backslash, HTML and colour escapes, then also without a URL's."""
    if not has_escapes(text):
        return [text, text, text]
    found = [text]
    for layer in _LAYERS:
        parts = layer.split(found[-1])
        parts[1::2] = map(_decoded, parts[1::2])
        found.append("".join(parts))
    return found


def in_base64(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of Base64 that holds text, with that text."""
    for match in _BASE64.finditer(text.encode("ascii", "replace").translate(_SHAPES)):
        start, end = match.span()
        if b64decode(text[start : start + 20]).isascii():
            digits = "".join(text[start:end].split())
            digits = digits[:-1] if len(digits) % 4 == 1 else digits
            yield text[start:end], b64decode(digits + "==").decode(errors="ignore")


def as_written(spans: list[Span], earlier: list[str]) -> list[Span]:
    """Where spans of one reading lie in the text, given the readings before that one."""
    for layer, text in reversed(list(zip(_LAYERS, earlier if spans else [], strict=False))):
        parts = layer.split(text)
        written = array("q", accumulate(map(len, parts), initial=0))
        parts[1::2] = map(_decoded, parts[1::2])
        read = array("q", accumulate(map(len, parts), initial=0))
        spans = [
            (_source(start, read, written)[0], _source(end - 1, read, written)[1]) for start, end in spans
        ]
    return spans


def _source(place: int, read: Sequence[int], written: Sequence[int]) -> Span:
    """What a character was decoded from, given where each part starts. Every second part is an escape."""
    part = bisect_right(read, place) - 1
    start = written[part] + place - read[part]
    return (written[part], written[part + 1]) if part % 2 else (start, start + 1)


@lru_cache(maxsize=4096)
def _decoded(escape: str) -> str:
    if escape[0] == "%":
        return unquote(unquote(escape)).replace("\\", "")
    if escape[0] == "&":
        return html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", escape))
    if escape[-1] == "m":
        return ""
    code = escape.lstrip("\\")
    return _LETTERS[code] if code in _LETTERS else chr(int(code[1:], 16))
