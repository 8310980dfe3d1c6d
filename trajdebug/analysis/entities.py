"""What tools said about each record, such as an order or a ticket, as the run went on."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.values import objects_in, parse_json

_NAMING_KEY = re.compile(r"(?i)(?:^|_)(?:id|number|no|sku|code|ref|key)$|(?-i:Id)$")
_LONGEST_PARSED = 200_000


class Entity(NamedTuple):
    """One object in a tool's result."""

    name: str
    fields: dict[str, Any]
    source: Attempt


class Entities:
    def __init__(self, context: Context) -> None:
        self._history: dict[str, list[Entity]] = {}
        for attempt in context.shared(attempts):
            if attempt.failed or attempt.shows_file or len(attempt.result) > _LONGEST_PARSED:
                continue
            for name, fields in named_objects(parse_json(attempt.output)):
                self._history.setdefault(name, []).append(Entity(name, fields, attempt))

    def before(self, name: str, step: int) -> Entity | None:
        """The last that was known of a record before a step."""
        history = self._history.get(name.lstrip("#"), [])
        position = bisect_left(history, step, key=lambda fact: fact.source.step)
        return history[position - 1] if position else None

    def behind(self, attempt: Attempt) -> list[Entity]:
        """What was known of each record that a call names."""
        names = dict.fromkeys(str(value) for _, value in attempt.leaves[:200])
        return [fact for name in names if (fact := self.before(name, attempt.step))]


def named_objects(parsed: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object with its name, which is its first id; later ids point to other records."""
    for fields in objects_in(parsed):
        for key, name in fields.items():
            if type(name) in (str, int) and _NAMING_KEY.search(key):
                yield str(name).lstrip("#"), fields
                break
