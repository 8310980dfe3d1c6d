"""Splits text into its JSON values: one document, JSONL, or pretty-printed objects in a row."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ..files.source import Source
from ..values import Json, Row
from .prefixes import MAX_PREFIX, is_log_prefix, prefix_pattern, strip_colours, strip_prefix
from .pyrepr import Unfinished, read_repr

_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(
    r"""\{\s*+(?:["'}]|$)|\[\s*+(?:[{\]]|\[\s*+(?:[{\[]|$)|$|\(\s*+['"]|[A-Z]\w*+\(\w++=)"""
)
_PYTHON = re.compile(r"""[\[{\s]*+(?:'|\(|[A-Z]\w*+\()""")
_SEPARATORS = " \t\r\n,;\x1e\0"
_BETWEEN = re.compile(f"[{_SEPARATORS}]*+")


@dataclass
class Broken:
    """Text that opens like JSON and cannot be parsed."""

    cause: str
    place: str
    last: bool
    """Whether the file ends inside it."""
    items: list[Row] = field(default_factory=list)
    """For a list, the items that are whole."""


class _Failure(Exception):
    def __init__(self, cause: str, position: int, *, unfinished: bool) -> None:
        self.cause, self.position, self.unfinished = cause, position, unfinished


def whole_document(source: Source) -> Row | None:
    """The value of a small file that is one standard JSON document, as most are."""
    if source.held is None:
        return None
    try:
        value = json.loads(source.held, strict=False)
        if isinstance(value, str):  # saved with json.dump after json.dumps
            value = _DECODER.decode(value)
    except ValueError:
        return None
    except RecursionError:
        raise source.limits.too_deep() from None
    source.limits.check_depth(value)
    return Row(value)


class JsonStream:
    """Yields each value with its line. Other text is passed over and counted."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lines = enumerate(source.lines(), 1)
        self._returned: deque[tuple[int, str]] = deque()

    def __iter__(self) -> Iterator[Row | Broken]:
        recovering = False
        while line := self._next():
            # A crash can leave zeros before the next whole row.
            number, text = line[0], strip_colours(line[1]).lstrip("\0")
            if text.startswith(('"{', '"[')):  # a row that was encoded twice
                with suppress(ValueError):
                    text = _DECODER.decode(text)
            opening = _OPENING.search(text, 0, MAX_PREFIX + 50)
            prefix = text[: opening.start()] if opening else ""
            if opening and recovering and prefix and not (is_log_prefix(prefix) and prefix[-2:].strip()):
                continue  # still inside the broken value
            if not opening or len(prefix) > MAX_PREFIX:
                if text.strip(_SEPARATORS) and not recovering:
                    self.source.stray_lines.append(number)
                continue
            for item in self._values(number, text[len(prefix) :], prefix):
                recovering = isinstance(item, Broken)
                yield item

    def _next(self) -> tuple[int, str] | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _values(self, number: int, text: str, prefix: str) -> Iterator[Row | Broken]:
        """The values that open on this line. More lines are taken, four times as many each try, as needed."""
        pattern = None
        taken: list[tuple[int, str]] = []
        position = 0
        while True:
            try:
                value, position = self._decode(text, position)
            except _Failure as failure:
                if failure.unfinished and is_log_prefix(prefix) and not pattern:
                    pattern = prefix_pattern(prefix)
                more = self._take(3 * (len(text) - position)) if failure.unfinished else []
                if not more:
                    self._returned.extendleft(
                        reversed(taken if not failure.unfinished or len(taken) < 2 else [])
                    )
                    yield self._broken(failure, number, text, position)
                    return
                taken += more
                text = text[position:] + "".join(
                    strip_prefix(strip_colours(line), pattern) for _, line in more
                )
                position = 0
                continue
            self.source.limits.check_depth(value)
            yield Row(value, f"line {number}")
            if taken:
                used = text.count("\n", 0, position)
                self._returned.extendleft(reversed(taken[used:]))
                end = text.find("\n", position)
                number, taken = number + used, []
                text, position = text[position : end + 1 if end >= 0 else None], 0
            between = _BETWEEN.match(text, position)
            position = between.end() if between else position
            if not _OPENING.match(text, position):
                if position < len(text):
                    self.source.stray_lines.append(number)
                return

    def _take(self, characters: int) -> list[tuple[int, str]]:
        taken = []
        while characters >= 0 and (line := self._next()):
            taken.append(line)
            characters -= len(line[1])
        return taken

    def _decode(self, text: str, start: int) -> tuple[Json, int]:
        # A JSON error costs as much as the text before it is long, so an evident repr is tried first.
        if start and _PYTHON.match(text, start):
            with suppress(ValueError):
                return read_repr(text, start)
        try:
            return _DECODER.raw_decode(text, start)
        except RecursionError:
            raise self.source.limits.too_deep() from None
        except json.JSONDecodeError as error:
            failure = _json_failure(error, text)
        except ValueError as error:  # an integer of thousands of digits
            raise _Failure(str(error).split(":")[0], start, unfinished=False) from None
        if failure.unfinished:
            raise failure
        try:
            return read_repr(text, start)
        except Unfinished:
            if _PYTHON.match(text, start) or text.startswith(("None", "True", "False"), failure.position):
                raise _Failure("", len(text), unfinished=True) from None
        except ValueError:
            pass
        raise failure

    def _broken(self, failure: _Failure, number: int, text: str, start: int) -> Broken:
        position = len(text.rstrip()) if failure.unfinished else failure.position
        line = number + text.count("\n", 0, position)
        column = position - text.rfind("\n", 0, position)
        cause = (
            "the JSON is cut off before its end" if failure.unfinished else f"invalid JSON ({failure.cause})"
        )
        items = list(self._whole_items(text, start))
        return Broken(cause, f"line {line}, column {column}", failure.unfinished, items)

    def _whole_items(self, text: str, start: int) -> Iterator[Row]:
        position, index = start + 1, 0
        while text[start] == "[" and (between := _BETWEEN.match(text, position)):
            try:
                value, position = _DECODER.raw_decode(text, between.end())
            except (ValueError, RecursionError):
                return
            self.source.limits.check_depth(value)
            yield Row(value, f"[{index}]")
            index += 1


def _json_failure(error: json.JSONDecodeError, text: str) -> _Failure:
    rest = text[error.pos : error.pos + 64] if len(text) - error.pos < 4096 else "more, and more"
    cut_word = re.fullmatch(r"[\w.+\\-]{0,9}[\s\0]*", rest) and not text[error.pos + 64 :].strip(_SEPARATORS)
    unfinished = error.msg.startswith("Unterminated") or bool(cut_word)
    return _Failure(error.msg.removesuffix(" at").lower(), error.pos, unfinished=unfinished)
