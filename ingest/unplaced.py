"""Checks a general reader's work, so that a log which it only half understood does not look well read."""

from collections.abc import Iterable, Iterator

from .records import Call, Run
from .syntax.actions import is_answer
from .values import Json, Row, as_word, first

_NAMES = ("name", "tool", "tool_name", "toolName")
_ARGUMENTS = frozenset({"arguments", "args", "input", "tool_input", "params"})
_COPIES = ("prompt", "raw", "signature", "encrypted")
_DATA = _ARGUMENTS | {"result", "output", "observation", "response"}
_PLAIN = frozenset({"role", "content", "name", "tool_call_id"})
_SENTENCE = 40
_ENOUGH_TEXT = 1000


def checked(run: Run, rows: Iterable[Row]) -> Run:
    """Warn if the rows hold calls to tools that the run never calls, or much more text than the run has."""
    tools: dict[str, None] = {}
    texts: set[str] = set()
    for value in _everything([row.value for row in rows if not _is_plain(row.value)]):
        if isinstance(value, str) and len(value) > _SENTENCE and " " in value:
            texts.add(value)
        elif isinstance(value, dict) and not _ARGUMENTS.isdisjoint(value):
            tools[as_word(first(value, *_NAMES))] = None
    called = {call.name for step in run.steps for call in step.calls}
    lost = [name[:40] for name in tools if name and name not in called and not is_answer(Call(name=name))]
    faults = [f"it holds calls that are in no step ({', '.join(lost[:5])})"] if lost else []
    written = sum(map(len, texts))
    placed = sum(len(text) for number in range(len(run.steps) + 1) for _, text in run.fields(number))
    if written > max(_ENOUGH_TEXT, 2 * placed):
        faults.append(f"about {1 - placed / written:.0%} of its text is in no step")
    if faults:
        advice = "Compare the steps with the file before you trust a diagnosis"
        run.warnings.insert(0, f"THIS LOG MAY BE MISREAD: {' and '.join(faults)}. {advice}")
    return run


def _is_plain(row: Json) -> bool:
    return isinstance(row, dict) and row.keys() <= _PLAIN and isinstance(row.get("content"), str)


def _everything(values: list[Json]) -> Iterator[Json]:
    """Every value, but for what is inside a call's arguments or a result, and for copies of the prompt."""
    while values:
        yield (value := values.pop())
        if isinstance(value, list):
            values += reversed(value)
        elif isinstance(value, dict):
            values += [
                item
                for key, item in value.items()
                if not key.startswith(_COPIES) and not (key in _DATA and not isinstance(item, str))
            ]
