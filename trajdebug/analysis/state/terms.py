"""Finds in text the things that a state speaks of. The vocabulary is the run's own keys and values."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from trajdebug.analysis.state.facts import Fact
from trajdebug.analysis.state.replay import Path

NUMBER = "#"
"""The kind of a number."""
SLOT = "*"
"""Stands for a term in a sentence's pattern, and for a key that names a thing in a path's."""

_HAN = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\W_{_HAN}]++"
_WORD = re.compile(rf"[{_HAN}]|{_LETTERS}(?:(?:[-_./@]|(?<=\d):(?=\d)|(?<=\d),(?=\d{{3}}\b)){_LETTERS})*+")
_NUMERAL = re.compile(r"\d[\d,]{0,24}(?:\.\d{1,20})?")
_PART = re.compile(r"\d+|[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_LONGEST_NAME = 60
_COMMON_VALUE = re.compile(
    "true|false|yes|no|none|null|ok|on|off|open|closed|new|done|pending|active|inactive|empty|free|busy|ready"
    "|failed|passed|error|unknown|low|medium|high|normal|a|an|the|in|to|at|is|it"
)


class Scan(NamedTuple):
    terms: tuple[str, ...]
    """In order of appearance."""
    pattern: tuple[str, ...]
    """The words, with a slot for each term: the same for sentences that differ only in their terms."""
    spans: tuple[tuple[int, int], ...]


@lru_cache(maxsize=65536)
def _normal_word(word: str) -> str:
    if _NUMERAL.fullmatch(word):
        digits = word.replace(",", "")
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        return digits if digits.startswith("0.") else digits.lstrip("0") or "0"
    return " ".join(part.lstrip("0") or "0" for part in _PART.findall(word.lower()))


def normal(value: object) -> str:
    """One spelling for ``Shelf 3``, ``shelf-3`` and ``shelf_03``."""
    return " ".join(map(_normal_word, _WORD.findall(str(value))))


def is_number(term: str) -> bool:
    return _NUMERAL.fullmatch(term) is not None


@lru_cache(maxsize=65536)
def _shape(term: str) -> str | None:
    """What ids of one series have in common; None for a term without digits."""
    if not _DIGIT.search(term):
        return None
    parts = [NUMBER if is_number(part) else part for part in term.split()]
    if parts.count(NUMBER) > 1 and len(set(parts)) > 1:
        return f"{parts[0]} …" if len(parts[0]) > 2 else "code"
    return " ".join(
        "@" if len(part) == 1 and part != NUMBER and at else part for at, part in enumerate(parts)
    )


def _is_name(value: object) -> bool:
    """Whether a value is one term, rather than prose that may hold several."""
    if not isinstance(value, str):
        return True
    words = value.split(maxsplit=5)
    if len(words) > 1 and is_number(words[0]):
        return False  # an amount with its unit
    return len(value) <= _LONGEST_NAME and len(words) <= 4 and sum(map(bool, map(_DIGIT.search, words))) <= 1


class Vocabulary:
    def __init__(self, facts: Iterable[Fact]) -> None:
        facts = list(facts)
        self._fields = _record_fields(facts)
        self._kinds: dict[str, str] = {}
        self._things: set[str] = set()
        self._prefixes: set[str] = set()
        self._slots: dict[Path, Path] = {}
        self._terms: dict[Fact, tuple[str, ...]] = {}
        self._status_fields = _status_fields(facts)
        for fact in facts:
            self._learn(fact)
        self.tracked_kinds = set(self._kinds.values())

    def _learn(self, fact: Fact) -> None:
        slot = self.slot(fact.path)
        for depth, key in self._naming_keys(fact):
            self._add(normal(key), f"key of {slot[:depth]}", thing=True)
        if _is_name(fact.value) and not isinstance(fact.value, bool):
            term = normal(fact.value)
            label = is_number(term) or fact.path[-1] in self._status_fields
            self._add(term, f"value of {slot}", thing=fact.listed or not label)

    def _add(self, term: str, role: str, *, thing: bool) -> None:
        if not term:
            return
        self._kinds.setdefault(term, _shape(term) or role)
        if thing and not _COMMON_VALUE.fullmatch(term) and not (is_number(term) and len(term) < 2):
            self._things.add(term)
        words = term.split()
        self._prefixes.update(" ".join(words[:length]) for length in range(1, min(len(words), 30)))

    def add_names(self, names: Iterable[tuple[str, str]]) -> None:
        """Learn names that the state lacks, each with a known name of its kind."""
        for name, like in sorted(names):
            if like in self._things and not _shape(like):
                self._add(name, self.kind(like), thing=True)

    def slot(self, path: Path) -> Path:
        """The path with a wildcard for each key that names a thing: ``orders.*.status``."""
        if path not in self._slots:
            self._slots[path] = tuple(
                SLOT if _DIGIT.search(key) or (depth and (depth, key) not in self._fields) else key
                for depth, key in enumerate(path)
            )
        return self._slots[path]

    def _naming_keys(self, fact: Fact) -> list[tuple[int, str]]:
        slot = self.slot(fact.path)
        named = [(depth, key) for depth, key in enumerate(fact.path) if slot[depth] == SLOT]
        return named or ([] if fact.listed else [(len(slot) - 1, fact.path[-1])])

    def subjects(self, fact: Fact) -> tuple[str, ...]:
        """What a fact is about: the keys that name things, else its own key. A plain list has none."""
        return tuple(term for _, key in self._naming_keys(fact) if (term := normal(key)))

    def values(self, fact: Fact) -> tuple[str, ...]:
        if isinstance(fact.value, bool):
            return ()
        if _is_name(fact.value):
            return (term,) if (term := normal(fact.value)) else ()
        return self.scan(str(fact.value)).terms

    def terms(self, fact: Fact) -> tuple[str, ...]:
        if fact not in self._terms:
            self._terms[fact] = tuple(dict.fromkeys((*self.subjects(fact), *self.values(fact))))
        return self._terms[fact]

    def kind(self, term: str) -> str:
        """Terms of one kind can stand in for each other: two order ids, two statuses, two numbers."""
        return self._kinds.get(term) or _shape(term) or term

    def is_thing(self, term: str) -> bool:
        """Whether a term picks out one thing, as an id or a name does, and a count or a status does not."""
        return term in self._things or _shape(term) not in (None, NUMBER)

    def is_label(self, fact: Fact) -> bool:
        """Whether a fact is a flag or a status."""
        if fact.listed or not isinstance(fact.value, bool | str):
            return False
        return isinstance(fact.value, bool) or (
            _is_name(fact.value) and not self.things(self.values(fact)) and not _DIGIT.search(fact.value)
        )

    def things(self, terms: Iterable[str]) -> frozenset[str]:
        return frozenset(filter(self.is_thing, terms))

    def scan(self, text: str) -> Scan:
        found = list(_WORD.finditer(text))
        words = [_normal_word(match[0]) for match in found]
        terms, pattern, spans = [], [], []
        at = 0
        while at < len(words):
            length = self._term_length(words, at)
            pattern.append(SLOT if length else words[at])
            if length:
                terms.append(" ".join(words[at : at + length]))
                spans.append((found[at].start(), found[at + length - 1].end()))
            at += length or 1
        return Scan(tuple(terms), tuple(pattern), tuple(spans))

    def _term_length(self, words: list[str], start: int) -> int:
        """How many words make the longest term that starts here."""
        phrase = words[start]
        longest = int(
            _shape(phrase) is not None or (phrase in self._kinds and len(phrase) + (not phrase.isascii()) > 1)
        )
        end = start + 1
        while phrase in self._prefixes and end < len(words):
            phrase, end = f"{phrase} {words[end]}", end + 1
            if phrase in self._kinds or (end - start == 2 and _shape(phrase) in self.tracked_kinds):
                longest = end - start
        return longest


def _record_fields(facts: list[Fact]) -> set[tuple[int, str]]:
    """The keys that objects share, with their depth: fields such as ``status``, which name no thing."""
    parents: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    for path in {fact.path for fact in facts}:
        for depth in range(2, len(path)):
            parents[depth, path[depth]].add(path[depth - 1])
    return {
        (depth, key)
        for (depth, key), found in parents.items()
        if len(found) > 1 or key.islower() or _DIGIT.search(min(found))
    }


def _status_fields(facts: list[Fact]) -> set[str]:
    """The fields in which many records have the same word, which is then a status and not a name."""
    holders: defaultdict[tuple[str, str], set[Path]] = defaultdict(set)
    for fact in facts:
        if isinstance(fact.value, str) and fact.value.islower() and not fact.listed:
            holders[fact.path[-1], fact.value].add(fact.path)
    return {"status", "state", "phase", *(field for (field, _), paths in holders.items() if len(paths) > 2)}
