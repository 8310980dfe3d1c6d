"""What tools said about each record, such as an order or a ticket, as the run went on."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import Quote
from trajdebug.analysis.values import objects_in, parse_json

_NAMING_KEY = re.compile(r"(?i)(?:^|_)(?:id|number|no|sku|code|ref|key)$|(?-i:Id)$")
_LONGEST_PARSED = 200_000
MONEY_KEY = re.compile(r"(?i)price|total|amount|cost|fare|nightly|价|金额")


class Entity(NamedTuple):
    """One object in a tool's result."""

    name: str
    fields: dict[str, Any]
    source: Attempt

    def quote(self, key: str) -> Quote:
        """Quote one field, at its first place after the record's name."""
        text = self.source.result
        pair = re.compile(rf'"{re.escape(key)}"\s*:\s*(?:"[^"]*"|[^,}}\]\s]+)')
        wanted = json.dumps(self.fields[key], ensure_ascii=False)
        for start in (max(text.find(self.name), 0), 0):
            for match in pair.finditer(text, start):
                if wanted in match[0]:
                    return self.source.quote_result(*match.span())
        first = pair.search(text)
        return self.source.quote_result(*first.span()) if first else self.source.quote_result()


class Entities:
    def __init__(self, context: Context) -> None:
        self._history: dict[str, list[Entity]] = {}
        self.results: dict[Attempt, Any] = {}
        """The parsed result of each call that returned JSON."""
        for attempt in context.shared(attempts):
            if attempt.failed or attempt.shows_file or len(attempt.result) > _LONGEST_PARSED:
                continue
            if (parsed := parse_json(attempt.output)) is not None:
                self.results[attempt] = parsed
                for name, fields in named_objects(parsed):
                    self._history.setdefault(name, []).append(Entity(name, fields, attempt))

    def __bool__(self) -> bool:
        return bool(self._history)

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
