"""Keeps secrets out of what is shared: a value that is found once is masked wherever it occurs."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trajdebug.text.escapes import as_written, has_escapes, readings
from trajdebug.text.named_secrets import Found
from trajdebug.text.search import WordSearch, folded
from trajdebug.text.secrets import find_values

# A shorter value would be met in ordinary text, so it is masked only after the words that gave it away.
_SHORTEST_TRACED = 6
_SHORTEST_PIECE = 6
_SHORTEST_PLAIN_PIECE = 12
_ADDED = "text"


class Secret(NamedTuple):
    """A place to hide."""

    start: int
    end: int
    label: str
    value: str


class Secrets:
    """The values found so far."""

    def __init__(self, *, emails: bool = False, numbered: bool = False) -> None:
        self.kinds: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        self._emails, self._numbered = emails, numbered
        self._forms: dict[str, tuple[str, int]] = {}
        """For each spelling to look for, its value and the length of the words before that."""
        self._search: WordSearch | None = None
        self._pieces: tuple[WordSearch, dict[str, str]] | None = None
        self._readings: dict[str, list[str]] = {}

    def learn(self, texts: Iterable[str], *, excerpts: bool = False) -> None:
        """Note the secrets of some texts. In an excerpt, a piece of a known value is no new one."""
        plain, from_urls = [], []
        for text in texts:
            if has_escapes(text):
                _, text, unquoted = self._read(text)
                if unquoted != text:
                    from_urls.append(unquoted)
            plain.append(text)
        # Every pattern takes a NUL for the end of a text, so one search serves them all.
        for found in find_values("\0".join(plain), emails=self._emails):
            self._note(found, unless_piece=excerpts)
        for found in find_values("\0".join(from_urls), emails=self._emails):
            self._note(found, unless_piece=True)

    def add(self, value: str) -> None:
        """Mask these words too, though no pattern finds them."""
        if value.strip():
            self._note(Found(_ADDED, value.strip()))

    def find(self, text: str, *, excerpt: bool = False) -> list[Secret]:
        """The places to hide, in order and without overlaps. An excerpt may hold a mere piece of a value."""
        if not self._forms:
            return []
        layers, found = self._read(text), list[Secret]()
        for depth, reading in enumerate(layers):
            if depth == 0 or reading != layers[depth - 1]:
                hits = [*self._whole(reading), *(self._partial(reading) if excerpt else ())]
                spans = as_written([hit[:2] for hit in hits], layers[:depth])
                found += (
                    Secret(*span, self.labels[hit[2]], hit[2]) for span, hit in zip(spans, hits, strict=True)
                )
        merged: list[Secret] = []
        for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
            if merged and secret.start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
            else:
                merged.append(secret)
        return merged

    def _read(self, text: str) -> list[str]:
        if text not in self._readings:
            self._readings[text] = readings(text)
        return self._readings[text]

    def _note(self, found: Found, *, unless_piece: bool = False) -> None:
        kind, value, lead = found
        is_traced = len(value) >= _SHORTEST_TRACED or not lead
        # A word that is glued to its flag, as in -pword, would not be known for a whole one.
        lead = "" if is_traced and not lead[-1:].isalnum() else lead
        spelling = folded(lead + value)
        if spelling in self._forms or (unless_piece and any(spelling in form for form in self._forms)):
            return
        if value not in self.kinds:
            self.kinds[value] = kind
            self.labels[value] = (
                f"[masked {kind} {len(self.kinds)}]" if self._numbered else f"[masked {kind}]"
            )
        self._forms.setdefault(spelling, (value, len(lead)))
        for form in _spellings(value, kind) if is_traced else ():
            self._forms.setdefault(folded(form), (value, 0))
        self._search = self._pieces = None

    def _whole(self, text: str) -> Iterator[tuple[int, int, str]]:
        self._search = self._search or WordSearch(self._forms)
        for start, form in self._search.find(text):
            value, lead = self._forms[form]
            start, end = start + lead, start + len(form)
            is_ordinary = self.kinds[value] != _ADDED and (lead or value.isalpha() or value.isdigit())
            around = ("" if lead else text[max(0, start - 1) : start]) + text[end : end + 1]
            if not (
                is_ordinary and len(form) - lead < _SHORTEST_PLAIN_PIECE and re.search("[A-Za-z0-9]", around)
            ):
                yield start, end, value

    def _partial(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Stretches that a value also holds, unless they may be ordinary words that nothing has cut."""
        if self._pieces is None:
            owners = {
                piece: value
                for form, (value, lead) in self._forms.items()
                for piece in _pieces(form[lead:], self.kinds[value])
            }
            self._pieces = WordSearch(owners), owners
        search, owners = self._pieces
        stretches: list[tuple[int, int, str]] = []
        for start, piece in search.find(text):
            if stretches and start < stretches[-1][1]:
                stretches[-1] = (stretches[-1][0], start + len(piece), stretches[-1][2])
            else:
                stretches.append((start, start + len(piece), owners[piece]))
        for start, end, value in stretches:
            is_plain = (
                re.fullmatch(r"[.-]?[A-Za-z ]+[.-]?", text[start:end]) and end - start < _SHORTEST_PLAIN_PIECE
            )
            if not is_plain or re.search("[…“”]", text[max(0, start - 1) : end + 1]):
                yield start, end, value


def find_secrets(text: str, *, emails: bool = False) -> list[Secret]:
    """The places to hide in a text that stands alone. For a run's text, ``Masker`` knows more."""
    secrets = Secrets(emails=emails)
    secrets.learn([text])
    return secrets.find(text)


def mask(text: str, *, emails: bool = False) -> str:
    """Replace each secret by a label such as ``[masked API key]``."""
    return replace(text, find_secrets(text, emails=emails), 0, len(text))


def replace(text: str, secrets: list[Secret], start: int, end: int) -> str:
    """A stretch of a text, with a label for each secret that reaches into it."""
    parts, position = [], start
    for secret in secrets:
        if secret.start < end and secret.end > start:
            parts += [text[position : secret.start], secret.label]
            position = secret.end
    return "".join([*parts, text[position:end]])


def _spellings(value: str, kind: str) -> Iterator[str]:
    yield from filter(str.strip, readings(value))
    yield value.replace(" ", "+")
    if "+" in value:
        yield readings(value.replace("+", " "))[-1].strip() or value
    lines = re.findall(r"[\w+/=]{32,}", value) if kind == "private key" else [value]
    yield from lines
    for raw in (line.encode(errors="replace") for line in lines if len(line) >= 8 and kind != "e-mail"):
        # Inside Base64, a value is spelt in one of three ways, by where it starts.
        for skipped in range(3):
            yield b64encode(raw[skipped : len(raw) - (len(raw) - skipped) % 3]).decode()
        yield b64encode(raw).decode()


def _pieces(form: str, kind: str) -> Iterator[str]:
    """Others share an address's domain, so a piece of an address starts before it."""
    starts = len(form) - _SHORTEST_PIECE + 1
    for start in range(min(starts, form.find("@") - 1) if kind == "e-mail" else starts):
        yield form[start : start + _SHORTEST_PIECE]
