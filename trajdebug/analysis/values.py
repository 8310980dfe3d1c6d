"""Picks out the values that can be followed through a run: ids, numbers, dates, paths and names."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

_TOKEN_BYTES = bytes(code if re.fullmatch(rb"[\w./@-]", bytes([code])) else 32 for code in range(256))
# Most tokens are plain words, which this skips without making an object of each.
_NEXT_UNUSUAL_TOKEN = re.compile(rb"(?:[A-Z]?+[a-z]*+\.?+ ++)*+([^ ]*+)")
_THOUSANDS = re.compile(r",(?<=\d,)\d\d\d")
# A pattern that opens with a character, not a look-behind, lets the search skip to it.
_GROUPED_NUMBER = re.compile(r"\d(?<![\d,.]\d)\d{0,2}(?:,\d{3})+(?![\d,]\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MARKED = re.compile(r"[\d_@]|[A-Za-z][./][A-Za-z]{2}|[a-z][A-Z]|^[A-Z]{5,}$")
_NAME = re.compile(r"[A-Z][a-z]{1,20}+(?: [A-Z][a-z]{1,20}+){1,3}")
_JSON = json.JSONDecoder(strict=False)
_LONGEST_VALUE = 200
_MOST_KNOWN_TOKENS = 50_000


def normal_number(digits: str) -> str:
    """Spell ``1,250.50`` and ``1250.5`` the same."""
    digits = digits.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def extract_values(text: str) -> set[str]:
    """The distinctive values in a text. Plain words and numbers under three digits are left out."""
    if _THOUSANDS.search(text):
        text = _GROUPED_NUMBER.sub(lambda match: match[0].replace(",", ""), text)
    if "\\" in text:
        text = text.replace("\\n", " ").replace("\\t", " ")
    tokens = set(_NEXT_UNUSUAL_TOKEN.findall(text.encode("ascii", "replace").translate(_TOKEN_BYTES)))
    return {*_NAME.findall(text), *chain.from_iterable(map(_known_tokens.__getitem__, tokens))}


class _KnownTokens(dict[bytes, tuple[str, ...]]):
    """The values in each token seen lately. A hit is much cheaper than in ``lru_cache``."""

    def __missing__(self, token: bytes) -> tuple[str, ...]:
        if len(token) > _LONGEST_VALUE:
            return ()
        if len(self) > _MOST_KNOWN_TOKENS:
            self.clear()
        values = self[token] = _values_in(token)
        return values


_known_tokens = _KnownTokens()


def _values_in(raw: bytes) -> tuple[str, ...]:
    token = raw.decode().strip("./@-")
    if token.isdigit():
        return (token,) if len(token) >= 3 else ()
    if len(token) < 3 or not _MARKED.search(token):
        return ()
    if _NUMBER.fullmatch(token):
        number = normal_number(token)
        return (number,) if len(number) >= 3 else ()
    if "/" not in token:
        return (token,)
    if re.fullmatch(r"[\d.]+/[\d.]+", token):
        return (token, *(number for part in raw.split(b"/") for number in _values_in(part)))
    # A listing shows the file's name, and the command uses its path.
    base = token.rpartition("/")[2]
    return (token, base) if "." in base else (token,)


def parse_json(text: str | None) -> Any:
    """The object or list that a text holds, else None."""
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return _JSON.decode(text)
    except (ValueError, RecursionError):
        return None


def argument_leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (nearest key, scalar) for each scalar in parsed JSON, in order."""
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += ((key, item) for item in reversed(value))
        elif value is not None:
            yield key, value


def objects_in(parsed: Any) -> Iterator[dict[str, Any]]:
    """The objects in parsed JSON, each before those within it."""
    pending = [parsed]
    while pending:
        value = pending.pop()
        if type(value) is list:
            pending += value
        elif type(value) is dict:
            pending += [inner for inner in value.values() if type(inner) in (dict, list)]
            yield value
