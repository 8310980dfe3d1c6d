"""Describes the circumstances of a call, so that calls from different runs can be compared."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from trajdebug.analysis.effects import name_words
from trajdebug.analysis.values import argument_leaves, objects_in
from trajdebug.foresight.conditions import is_number
from trajdebug.foresight.history import History, arguments_of, is_id, signature_of
from trajdebug.foresight.records import Circumstance
from trajdebug.ingest import Call

ALWAYS = Circumstance("always")
_WORDINGS = {
    "always": "it is called at all",
    "value": "{subject} is “{value}”",
    "form": "{subject} has the form “{value}”",
    "empty": "{subject} is empty",
    "field": "the last result for {subject} showed “{value}”",
    "exceeds": "{subject} is more than the {value} last shown for it",
    "overdraws": "{subject} is more than the {value} last shown for the source that it is drawn from",
    "changed": "{subject} was already used by {value}",
    "unseen": "{subject} is a value that neither the task, the user nor any earlier result supplied",
    "repeat": "the same call already failed, and nothing has changed since",
    "ignores": "the last error gave a figure, and the arguments still do not match it",
    "blamed": "{subject} is the value that the last error named",
    "just_failed": "the last call of this tool failed",
    "streak": "the last two calls of this tool failed",
}
_CREATING = frozenset({"create", "add", "new", "register", "insert", "put", "set", "save", "write", "store"})
_SPENDING = frozenset({"pay", "withdraw", "charge", "debit", "spend", "refund", "buy", "sell"})
_QUANTITIES = frozenset({"amount", "quantity", "qty"})
_STOCKS = frozenset({"balance", "stock", "available", "remaining"})
_TRANSIENT = re.compile(
    r"(?i)time[d ]*out|rate.?limit|try again|temporar|unavailable|\b(?:429|50[0234])\b|超时|稍后"
)
_FIGURE = re.compile(r"(?<![\w.-])\d{1,12}(?:\.\d{1,6})?(?![\w-])")
_PREFIXED = re.compile(r"([A-Za-z][A-Za-z_-]{2,30}[_-])\d\w*")
_SHORT = 40


def describe(fact: Circumstance) -> str:
    return _WORDINGS[fact.kind].format(subject=fact.subject, value=fact.value)


def circumstances_of(call: Call, history: History) -> frozenset[Circumstance]:
    arguments = arguments_of(call)
    return frozenset(
        [
            ALWAYS,
            *_of_arguments(arguments),
            *_of_things_named(call, arguments, history),
            *_of_earlier_failures(call, arguments, history),
        ]
    )


def _of_arguments(arguments: dict[str, Any]) -> Iterator[Circumstance]:
    for key, value in arguments.items():
        if value in ([], {}, "", None):
            yield Circumstance("empty", key)
    for key, leaf in itertools.islice(argument_leaves(arguments), 200):
        if is_id(key, leaf) and (form := _form_of(leaf)):
            yield Circumstance("form", key, form)
        elif _is_category(leaf):
            yield Circumstance("value", key, _spelt(leaf))


def _of_things_named(call: Call, arguments: dict[str, Any], history: History) -> Iterator[Circumstance]:
    creates = not _CREATING.isdisjoint(name_words(call.name))
    choices = {value for value in arguments.values() if isinstance(value, str)}
    for group in itertools.islice(objects_in(arguments), 50):
        for key, given in group.items():
            for value in given[:50] if isinstance(given, list) else [given]:
                if not is_id(key, value):
                    continue
                if history.known and not creates and not history.has_seen(value):
                    yield Circumstance("unseen", key)
                subject = f"{key} “{form}”" if (form := _form_of(value)) else key
                yield from (
                    Circumstance("changed", subject, tool) for tool in history.changed_by.get(str(value), ())
                )
                record = history.records.get(str(value).lstrip("#"), {})
                yield from _of_record(key, record, choices)
                yield from _excesses(call.name, record, group)


def _of_record(key: str, record: dict[str, Any], choices: set[str]) -> Iterator[Circumstance]:
    """Where a field has a value for each option, as a stock for each size, the one chosen counts."""
    for field, value in itertools.islice(record.items(), 40):
        if isinstance(value, dict):
            value = next((value[choice] for choice in sorted(choices) if choice in value), None)
        if _is_category(value) or (is_number(value) and value == 0):
            yield Circumstance("field", key, f"{field}: {_spelt(value)}")


def _excesses(tool: str, record: dict[str, Any], beside: dict[str, Any]) -> Iterator[Circumstance]:
    """The numbers given beside an id that are greater than a number in its record."""
    spends = not _SPENDING.isdisjoint(name_words(tool)[:1])
    amounts = [(name, amount) for name, amount in beside.items() if is_number(amount)][:10]
    for field, limit in itertools.islice(record.items(), 40):
        for name, amount in amounts:
            if is_number(limit) and amount > limit:
                overdraws = spends and name in _QUANTITIES and not _STOCKS.isdisjoint(name_words(field))
                yield Circumstance("overdraws" if overdraws else "exceeds", name, field)


def _of_earlier_failures(call: Call, arguments: dict[str, Any], history: History) -> Iterator[Circumstance]:
    failures = [
        past for past in history.failures.get(call.name, []) if not _TRANSIENT.search(past.result or "")
    ]
    if not failures:
        return
    yield Circumstance("just_failed" if len(failures) == 1 else "streak")
    if signature_of(call) in map(signature_of, failures):
        yield Circumstance("repeat")
    error = (failures[-1].result or "")[:300]
    for key, leaf in argument_leaves(arguments):
        if is_id(key, leaf) and str(leaf) in error:
            yield Circumstance("blamed", key)
    # "Expected 40, got 35": one figure is the agent's own, so the other is what the tool wants.
    stated, sent = {float(figure) for figure in _FIGURE.findall(error)}, _figures(arguments_of(failures[-1]))
    if stated & sent and (wanted := stated - sent) and not wanted & _figures(arguments):
        yield Circumstance("ignores")


def _figures(arguments: dict[str, Any]) -> set[float]:
    """The numbers among the arguments, and the total of those that share a name."""
    groups = defaultdict(list)
    for key, leaf in argument_leaves(arguments):
        if is_number(leaf) and abs(leaf) < 1e15:
            groups[key].append(leaf)
    return {round(figure, 6) for group in groups.values() for figure in (*group, sum(group))}


def _form_of(value: object) -> str:
    """The prefix that tells what sort of thing an id names, as in ``voucher_…``."""
    prefixed = _PREFIXED.fullmatch(str(value))
    return f"{prefixed[1]}…" if prefixed else ""


def _is_category(value: object) -> bool:
    """A flag or a short word, as against an id, a quantity or prose."""
    if isinstance(value, str):
        return 0 < len(value) <= _SHORT and not re.search(r"[\d@]", value)
    return isinstance(value, bool)


def _spelt(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
