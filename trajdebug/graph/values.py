"""Picks out the values that can be followed through a run: ids, numbers, dates, paths and names."""

import json
import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./@-]*")
_GROUPED_NUMBER = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?![\d,]\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MARKED = re.compile(r"[\d_@]|[A-Za-z][./][A-Za-z]{2}|[a-z][A-Z]|^[A-Z]{5,}$")
_NAME = re.compile(r"[A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20}){1,3}")
_LONGEST_VALUE = 200


def normal_number(digits: str) -> str:
    """Spell ``1,250.50`` and ``1250.5`` the same."""
    digits = digits.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def extract_values(text: str) -> set[str]:
    """The distinctive values in a text. Plain words and numbers under three digits are left out."""
    if "," in text:
        text = _GROUPED_NUMBER.sub(lambda match: match[0].replace(",", ""), text)
    if "\\" in text:
        text = text.replace("\\n", " ").replace("\\t", " ")
    values = set(_NAME.findall(text))
    for token in set(_TOKEN.findall(text)):
        token = token.rstrip("./@-")
        if not 3 <= len(token) <= _LONGEST_VALUE or not _MARKED.search(token):
            continue
        if _NUMBER.fullmatch(token):
            token = normal_number(token)
            if len(token) < 3:
                continue
        elif "/" in token and "." in (base := token.rpartition("/")[2]):
            values.add(base)  # a listing shows the file's name, and the command uses its path
        values.add(token)
    return values


def parse_json(text: str | None) -> Any:
    """The object or list that a text holds, else None."""
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text, strict=False)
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
