"""A call's arguments in a form that two runs can be compared by."""

import json
import re
from typing import Any

from trajdebug.analysis.effects import name_words
from trajdebug.analysis.values import parse_json
from trajdebug.compare.records import Difference
from trajdebug.ingest import Call, StateEdit
from trajdebug.text import clip

Arguments = dict[str, str]
"""Each scalar as text, under its path, such as ``flights[0].date``."""

_WORDING_KEY = re.compile(
    r"summary|reason|reasoning|rationale|thoughts?|message|notes?|comment|description|explanation"
    r"|justification|body|subject|todos|plan"
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_SHOWN = 160


def flat_arguments(call: Call) -> Arguments:
    parsed = parse_json(call.arguments)
    if parsed is None:
        return {"": call.arguments.strip()} if call.arguments.strip() else {}
    return _flatten(parsed, "")


def flat_patch(edits: list[StateEdit]) -> Arguments:
    flat: Arguments = {}
    for edit in edits:
        path = ".".join(["state", *edit.path])
        flat |= {path: "(deleted)"} if edit.delete else _flatten(edit.value, path)
    return flat


def _flatten(value: Any, root: str) -> Arguments:
    flat: Arguments = {}
    pending = [(root, value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{path}.{key}" if path else key, item) for key, item in reversed(value.items())]
        elif isinstance(value, list):
            pending += reversed([(f"{path}[{index}]", item) for index, item in enumerate(value)])
        elif isinstance(value, str):
            flat[path] = value.strip()
        elif value is not None:
            flat[path] = json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
    return flat


def is_wording(path: str, value: str) -> bool:
    """Whether an argument is free prose, which two correct runs would never word alike."""
    return any(map(_WORDING_KEY.fullmatch, name_words(path))) and len(words(value[:200])) > 2


def words(text: str) -> list[str]:
    """Lower-case words; each Chinese character counts as one."""
    return _WORD.findall(text.lower())


def differences(run: Arguments, reference: Arguments) -> list[Difference]:
    return [
        Difference(argument=path, run=ours, reference=theirs)
        for path in run | reference
        if run.get(path) != reference.get(path)
        for ours, theirs in [_excerpts(run.get(path), reference.get(path))]
    ]


def _excerpts(ours: str | None, theirs: str | None) -> tuple[str | None, str | None]:
    """Cut two long values to where they begin to differ."""
    start = 0
    if ours and theirs and max(len(ours), len(theirs)) > _SHOWN:
        shared = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), None)
        start = max(0, (min(len(ours), len(theirs)) if shared is None else shared) - _SHOWN // 4)

    def cut(value: str | None) -> str | None:
        return value and ("…" if start else "") + clip(value[start:], _SHOWN)

    return cut(ours), cut(theirs)
