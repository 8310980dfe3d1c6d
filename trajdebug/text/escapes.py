"""Reads through the escapes that logs wrap text in, and finds the way back to the text as written."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

Span = tuple[int, int]

# Any run of backslashes counts as one, so JSON inside JSON reads the same at every depth.
_BACKSLASHES_AND_MARKUP = re.compile(
    r"\\\\*(?:(?:u001[bB]|x1[bB])\[[\d;]{0,20}m|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt]|)"
    r"|&(?:amp;)*(?:amp|lt|gt|quot|apos|#\d{2,5}|#x[0-9a-fA-F]{2,4});"
    r"|\x1b\[[\d;]{0,20}m"
)
_PERCENTS = re.compile(
    r"%(?:25)?(?:[2-7][0-9a-fA-F]|0[9aAdD]|[c-fC-F][0-9a-fA-F](?:%[89abAB][0-9a-fA-F]){1,3})"
)
_LAYERS = (_BACKSLASHES_AND_MARKUP, _PERCENTS)
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "": ""}


def readings(text: str) -> list[str]:
    """The text as written, then without backslash, HTML and colour escapes, then also without a URL's."""
    found = [text]
    for layer in _LAYERS:
        found.append(layer.sub(lambda match: _decoded(match[0]), found[-1]))
    return found


def as_written(spans: list[Span], earlier: list[str]) -> list[Span]:
    """Where spans of one reading lie in the text, given the readings before that one."""
    for layer, text in reversed(list(zip(_LAYERS, earlier, strict=False))):
        places = sorted({place for start, end in spans for place in (start, end - 1)})
        sources = dict(zip(places, _sources(places, layer.finditer(text)), strict=True))
        spans = [(sources[start][0], sources[end - 1][1]) for start, end in spans]
    return spans


def _sources(places: list[int], escapes: Iterator[re.Match[str]]) -> Iterator[Span]:
    """What the character at each place was decoded from."""
    shift, escape = 0, next(escapes, None) if places else None
    for place in places:
        while escape and escape.start() + (length := len(_decoded(escape[0]))) <= place + shift:
            shift += len(escape[0]) - length
            escape = next(escapes, None)
        yield (
            escape.span()
            if escape and escape.start() <= place + shift
            else (place + shift, place + shift + 1)
        )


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
