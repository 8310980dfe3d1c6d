"""Tolerant access to parsed JSON, whose shape no log guarantees."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

Json = Any
Object = dict[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?([eE][+-]?\d{1,2})?")


class Row(NamedTuple):
    """A parsed value and where it is in the file."""

    value: Json
    place: str = ""

    def child(self, key: str | int) -> "Row":
        """The value under a key or at a position; its value is None where there is none."""
        if isinstance(key, int):
            return Row(self.value[key], f"{self.place}[{key}]")
        joint = (
            ": " if self.place[-1:].isdigit() else " " if self.place.endswith(":") else "." * bool(self.place)
        )
        return Row(as_object(self.value).get(key), f"{self.place}{joint}{key}")

    def items(self) -> list["Row"]:
        """The items of a list, each with its place."""
        return [Row(item, f"{self.place}[{index}]") for index, item in enumerate(as_list(self.value))]


def as_object(value: Json) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    """A list as it is, nothing as an empty list, and one object as a list of one."""
    if isinstance(value, list):
        return value
    return [value] if isinstance(value, dict) and value else []


def objects(value: Json) -> list[Object]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def as_text(value: Json) -> str:
    """A string as it is, nothing as empty, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else _ENCODER.encode(value)


def as_word(value: Json) -> str:
    """A string as it is and anything else as empty: safe to compare and to use as a key."""
    return value if isinstance(value, str) else ""


def as_number(value: Json) -> float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) > 1e30:
        return None
    return None if math.isnan(value) else value


def as_count(value: Json) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and 0 <= number < 2**53 else None


def as_time(value: Json) -> datetime | None:
    """An ISO time, or an epoch time in any unit from seconds to nanoseconds. No zone means UTC."""
    if not value:
        return None
    try:
        number = as_number(value)
        if number is None:
            time = datetime.fromisoformat(as_word(value).strip())
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        while number > 1e11:
            number /= 1000
        return datetime.fromtimestamp(number, UTC) if number > 1e8 else None
    except (ValueError, OverflowError, OSError):
        return None


def first(value: Object, *keys: str) -> Json:
    """The value of the first key that holds something."""
    for key in keys:
        found = value.get(key)
        if found is not None and found != "":
            return found
    return None


def dig(value: Json, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def decoded(value: Json) -> Json:
    """Undo JSON encoding, applied once or twice. Text that is not JSON comes back as it is."""
    for _ in range(3):
        if not isinstance(value, str) or value.lstrip()[:1] not in ("{", "[", '"'):
            break
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            break
    return value


def joined(*texts: str) -> str:
    return "\n".join(text for text in texts if text)
