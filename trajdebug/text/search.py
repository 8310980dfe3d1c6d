"""Looks for many words in one pass over a text, whatever their case."""

from collections.abc import Iterable, Iterator

_CHUNK = 1 << 12  # small, as one character beyond ASCII slows its whole chunk


def folded(text: str) -> str:
    """In lower case and with no lone surrogate, each character keeping its place."""
    return (
        text.lower() if text.isascii() else text.replace("İ", "i").lower().encode(errors="replace").decode()
    )


class WordSearch:
    def __init__(self, words: Iterable[str], *, lasting: bool = False) -> None:
        """A lasting search takes longer to build, and then runs faster."""
        from ahocorasick_rs import AhoCorasick, Implementation

        self._words = list(dict.fromkeys(map(folded, words)))
        self._longest = max(map(len, self._words), default=0)
        kind = Implementation.DFA if lasting else Implementation.NoncontiguousNFA
        self._automaton = AhoCorasick(self._words, implementation=kind)

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield (start, folded word) for each occurrence, overlapping ones included."""
        size = max(_CHUNK, self._longest)
        for offset in range(0, len(text) if self._words else 0, size):
            chunk = folded(text[offset : offset + size + self._longest])
            for index, start, _ in self._automaton.find_matches_as_indexes(chunk, overlapping=True):
                if start < size:
                    yield offset + start, self._words[index]
