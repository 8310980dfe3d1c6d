"""What a run has shown the agent so far: values, records, and how its calls ended."""

import json
import re
from collections import defaultdict
from typing import Any

from trajdebug.analysis.effects import effect_of, name_words
from trajdebug.analysis.values import parse_json
from trajdebug.ingest import Call, Run, Step

STATUS_FIELDS = ("status", "state")
_ID_WORDS = frozenset({"id", "ids", "number", "numbers", "email", "sku", "uuid"})
_TOKEN = re.compile(r"[A-Za-z0-9_]+")
_PART = re.compile(r"[a-z]+|[0-9]+")
_MOST_NODES = 5000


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


def objects_in(value: Any) -> list[dict[str, Any]]:
    """The objects in parsed JSON, outermost first."""
    found, pending = [], [value]
    for node in pending:
        if isinstance(node, dict):
            found.append(node)
        if isinstance(node, dict | list) and len(pending) < _MOST_NODES:
            children = node.values() if isinstance(node, dict) else node
            pending += (child for child in children if isinstance(child, dict | list))
    return found


class History:
    """Fed one step at a time, so that a call is judged only by what came before it."""

    def __init__(self, run: Run) -> None:
        self.instructions = run.instructions
        self.known = False
        """Whether anything was shown at all. If not, no value can be called unseen."""
        self.records: dict[str, dict[str, Any]] = {}
        """The latest fields of each thing that a result described, by its id."""
        self.statuses: set[str] = set()
        self.changed_by: dict[str, set[str]] = defaultdict(set)
        """For each id, the tools that changed something with it."""
        self.failures: dict[str, list[Call]] = defaultdict(list)
        """For each tool, its failed calls since it last worked or anything was changed."""
        self._tokens: set[str] = set()
        self._described: set[str] = set()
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
        for record in objects_in(result):
            self._keep(record, ids[:1] if record is result else [])

    def _take_in_change(self, call: Call, ids: list[str]) -> None:
        for record in objects_in(arguments_of(call)):
            for key, value in record.items():
                if is_id(key, value):
                    self.changed_by[str(value)].add(call.name)
                    self._tokens.update(_TOKEN.findall(str(value).casefold()))
        if ids:
            self.records.pop(ids[0], None)  # what was known of it may no longer hold

    def _keep(self, record: dict[str, Any], asked_for: list[str]) -> None:
        """A record also names other things, so its first id counts only where nothing better is known."""
        self.statuses.update(str(record[field]) for field in STATUS_FIELDS if field in record)
        ids = [str(value) for key, value in record.items() if is_id(key, value)]
        own = [str(record["id"])] if "id" in record else [key for key in asked_for if key in ids or not ids]
        described = dict.fromkeys(own, record)
        described |= {
            key: child for key, child in record.items() if isinstance(child, dict) and key in child.values()
        }
        self._described.update(described)
        if not own and ids and ids[0] not in self._described:
            described[ids[0]] = record
        for key, fields in described.items():
            self.records[key] = self.records.get(key, {}) | fields

    def _hear(self, text: str) -> None:
        self._see(text)
        self._dictated.update(_PART.findall(text.casefold()))

    def _see(self, text: str) -> None:
        self.known |= bool(text)
        self._tokens.update(_TOKEN.findall(text.replace("\\n", " ").replace("\\t", " ").casefold()))
