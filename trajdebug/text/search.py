"""Looks for many words in one pass over a text, whatever their case."""

from collections.abc import Iterable, Iterator

_CHUNK = 1 << 20


def folded(text: str) -> str:
    """In lower case and with no lone surrogate, each character keeping its place."""
    return (
        text.lower() if text.isascii() else text.replace("İ", "i").lower().encode(errors="replace").decode()
    )


class WordSearch:
    def __init__(self, words: Iterable[str]) -> None:
        from ahocorasick_rs import AhoCorasick

        self._words = list(dict.fromkeys(map(folded, words)))
        self._longest = max(map(len, self._words), default=0)
        self._automaton = AhoCorasick(self._words)

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield (start, folded word) for each occurrence, overlapping ones included."""
        for offset in range(0, len(text) if self._words else 0, _CHUNK):
            chunk = folded(text[offset : offset + _CHUNK + self._longest])
            for index, start, _ in self._automaton.find_matches_as_indexes(chunk, overlapping=True):
                if start < _CHUNK:
                    yield offset + start, self._words[index]
