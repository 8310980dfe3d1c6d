"""What a run has shown the agent so far: values, records, and how its calls ended."""

import json
import re
from collections import defaultdict
from typing import Any

from trajdebug.analysis.effects import effect_of, name_words
from trajdebug.analysis.entities import named_objects
from trajdebug.analysis.values import objects_in, parse_json
from trajdebug.ingest import Call, Run, Step

_ID_WORDS = frozenset({"id", "ids", "number", "numbers", "email", "sku", "uuid"})
_TOKEN = re.compile(r"[A-Za-z0-9_]+")
_PART = re.compile(r"[a-z]+|[0-9]+")


def is_id(key: str, value: object) -> bool:
    """Whether an argument names a thing, and so cannot be made up."""
    words = name_words(key)
    return bool(words) and words[-1] in _ID_WORDS and isinstance(value, str | int) and len(str(value)) >= 3


def arguments_of(call: Call) -> dict[str, Any]:
    """A call's arguments by name. Plain text, such as a shell command, is one argument called ``input``."""
    parsed = parse_json(call.arguments)
    if isinstance(parsed, dict):
        return parsed
    return {"input": call.arguments} if call.arguments.strip() else {}


def ids_of(call: Call) -> list[str]:
    return [str(value) for key, value in arguments_of(call).items() if is_id(key, value)]


def signature_of(call: Call) -> tuple[str, str]:
    return call.name, json.dumps(arguments_of(call), sort_keys=True)


class History:
    """Fed one step at a time, so that a call is judged only by what came before it."""

    def __init__(self, run: Run) -> None:
        self.known = False
        """Whether anything was shown at all. If not, no value can be called unseen."""
        self.records: dict[str, dict[str, Any]] = {}
        """The latest fields of each thing that a result described, by its id."""
        self.changed_by: dict[str, set[str]] = defaultdict(set)
        """For each id, the tools that changed something with it."""
        self.failures: dict[str, list[Call]] = defaultdict(list)
        """For each tool, its failed calls since it last worked or anything was changed."""
        self._tokens: set[str] = set()
        self._dictated: set[str] = set()
        self._hear(run.task)
        self._see(run.instructions)
        self._see(json.dumps(run.initial_state) if run.initial_state else "")
        for tool in run.tools:
            self._tokens.update(_TOKEN.findall(f"{tool.description} {tool.parameters}".casefold()))

    def has_seen(self, value: object) -> bool:
        """Whether a value was shown. One that a person gave may be respelt, or have its prefix added."""
        text = str(value).casefold()
        parts = [part for part in _PART.findall(text) if len(part) > 1]
        return self._tokens.issuperset(_TOKEN.findall(text)) or self._dictated.issuperset(parts)

    def begin(self, step: Step) -> None:
        """Take in what a step was shown before its calls."""
        self._see(step.observation)
        if step.role != "agent":
            self._hear(step.text)

    def finish(self, call: Call) -> None:
        """Take in a call that was made, or one that is expected to work."""
        self._see(call.result or "")
        if call.error:
            self.failures[call.name] = [*self.failures[call.name][-20:], call]
            return
        self.failures.pop(call.name, None)
        ids = ids_of(call)
        if effect_of(call) != "read":
            self.failures.clear()
            self._take_in_change(call, ids)
        result = parse_json(call.result)
        for name, fields in named_objects(result):
            # An object within a result may only point to a record, as a line of an invoice does.
            if fields is result or "id" in fields or name not in self.records:
                self.records[name] = self.records.get(name, {}) | fields
        if (
            ids
            and isinstance(result, dict)
            and (ids[0] in result.values() or ids[0].lstrip("#") not in self.records)
        ):
            self.records[ids[0].lstrip("#")] = result  # a look-up need not repeat the id that it was given

    def _take_in_change(self, call: Call, ids: list[str]) -> None:
        for record in objects_in(arguments_of(call)):
            for key, value in record.items():
                if is_id(key, value):
                    self.changed_by[str(value)].add(call.name)
                    self._tokens.update(_TOKEN.findall(str(value).casefold()))
        if ids:
            self.records.pop(ids[0].lstrip("#"), None)  # what was known of it may no longer hold

    def _hear(self, text: str) -> None:
        self._see(text)
        self._dictated.update(_PART.findall(text.casefold()))

    def _see(self, text: str) -> None:
        self.known |= bool(text)
        self._tokens.update(_TOKEN.findall(text.replace("\\n", " ").replace("\\t", " ").casefold()))
