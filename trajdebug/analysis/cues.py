"""Finds turns of phrase in a run's prose, fast enough to try hundreds on every run."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from trajdebug.analysis.quotes import Quote, cite, quote_span, sentence_bounds

_LITERAL_OPENING = re.compile(r"(?:[\w ':=,<-](?![?*{]))+")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def lowered(text: str) -> str:
    """Lower case with plain apostrophes, and every character still at its offset."""
    return text.replace("İ", "i").lower().replace("’", "'")


class Cue:
    """Lower-case patterns that each open with literal text and match from the start of a word.

    A pattern is compiled and run only on text that holds its opening, which is many times faster
    than one long alternation.
    """

    def __init__(self, *patterns: str) -> None:
        self._patterns = [(_opening(pattern), pattern) for pattern in patterns]

    def matches(self, text: str) -> list[re.Match[str]]:
        found = [
            match
            for opening, pattern in self._patterns
            if opening in text
            for match in _compiled(pattern).finditer(text)
            if _starts_word(text, match.start())
        ]
        return sorted(found, key=re.Match.start)

    def search(self, text: str) -> re.Match[str] | None:
        return next(iter(self.matches(text)), None)


def _opening(pattern: str) -> str:
    literal = _LITERAL_OPENING.match(pattern)
    if literal is None:
        raise ValueError(f"a cue must open with literal text: {pattern}")
    return literal[0]


_compiled = cache(re.compile)


def _starts_word(text: str, start: int) -> bool:
    pair = text[start - 1 : start + 1] if start else ""
    return not (pair.isascii() and pair.isalnum())


class Passage(NamedTuple):
    """One field of one step."""

    step: int
    field: str
    text: str


class Hit:
    """A cue's match, with the sentence that holds it."""

    def __init__(self, passage: Passage, offset: int, match: re.Match[str]) -> None:
        self.step, self.passage, self.match = passage.step, passage, match
        self.start, self.end = match.start() - offset, match.end() - offset

    @cached_property
    def bounds(self) -> tuple[int, int]:
        return sentence_bounds(self.passage.text, self.start, self.end)

    @property
    def quote(self) -> Quote:
        return quote_span(*self.passage, *self.bounds)

    @cached_property
    def sentence(self) -> str:
        """In lower case."""
        return lowered(self.passage.text[slice(*self.bounds)])

    def cite(self, limit: int = 140) -> str:
        """The sentence for use in one of ours; a long one is cut at the front if that keeps the match in."""
        opening, closing = self.bounds
        if self.end - opening <= limit - 20:
            return cite(self.passage.text[opening:closing], limit)
        start = (
            self.passage.text.find(" ", max(opening, self.start - limit // 3), self.start) + 1 or self.start
        )
        return cite(f"…{self.passage.text[start:closing]}", limit)

    @property
    def rest(self) -> str:
        """What follows the match in its sentence, as written."""
        return self.passage.text[self.end : self.bounds[1]]


class Prose:
    """Many passages, searched as one text. Fenced code is not prose, and is never matched."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = [passage for passage in passages if passage.text]
        self._offsets = [0]
        for passage in self.passages:
            self._offsets.append(self._offsets[-1] + len(passage.text) + 1)
        self.text = "\n".join(without_code(lowered(passage.text)) for passage in self.passages)
        self._found: dict[Cue, list[Hit]] = {}

    def find(self, cue: Cue) -> list[Hit]:
        """Every match, in the order of the run."""
        if cue not in self._found:
            self._found[cue] = [self.hit(match) for match in cue.matches(self.text)]
        return self._found[cue]

    def first_by_step(self, cue: Cue) -> dict[int, Hit]:
        hits: dict[int, Hit] = {}
        for hit in self.find(cue):
            hits.setdefault(hit.step, hit)
        return hits

    def hit(self, match: re.Match[str]) -> Hit:
        """Place a match on ``text`` in its passage."""
        index = bisect_right(self._offsets, match.start()) - 1
        return Hit(self.passages[index], self._offsets[index], match)


def without_code(text: str) -> str:
    """The text with fenced code blanked out, at the same length."""
    return _FENCED.sub(lambda block: "\n" * len(block[0]), text) if "```" in text else text
