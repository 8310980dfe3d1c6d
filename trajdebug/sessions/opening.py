"""A session's project and first request, from as little of its file as will do."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from trajdebug.ingest import LogError, LogFile, Run, read_log

_ROWS_GLANCED_AT = 100
_FIRST_LINES = 8
_NOT_TYPED = re.compile(r"\s*(?:$|[</\[]|# AGENTS\.md|Caveat:)")
_ASIDES = ("isMeta", "isSidechain", "isCompactSummary")


class Opening(NamedTuple):
    project: str | None
    task: str


def opening_of(file: Path, format: str) -> Opening | None:
    """None for a session with no request. Raises LogError or OSError if the file cannot be read."""
    return (_at_a_glance(file) if file.suffix == ".jsonl" else None) or _by_reading(file, format)


def _at_a_glance(file: Path) -> Opening | None:
    """Most sessions open with plain typed words. Finding those is five times quicker than a reader."""
    project = None
    with file.open("rb") as stream:
        for line in islice(stream, _ROWS_GLANCED_AT):
            try:
                row = json.loads(line)
            except ValueError:
                return None
            if not isinstance(row, dict):
                return None
            said = next((row[key] for key in ("message", "payload") if isinstance(row.get(key), dict)), row)
            project = project or row.get("cwd") or said.get("cwd")
            if said.get("role") == "assistant":
                return None
            if said.get("role") == "user" and not any(map(row.get, _ASIDES)):
                typed = next((text for text in _texts(said.get("content")) if not _NOT_TYPED.match(text)), "")
                if typed:
                    return Opening(project, typed) if isinstance(project, str) else None
    return None


def _texts(content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        if isinstance(text := block.get("text") if isinstance(block, dict) else block, str):
            yield text


def _by_reading(file: Path, format: str) -> Opening | None:
    for data in _beginnings(file):
        items = list(read_log(LogFile.from_bytes(str(file), data), format=format))
        if run := next((item for item in reversed(items) if isinstance(item, Run) and item.task), None):
            return Opening(run.project, run.task)
    if data.strip() and isinstance(items[-1], LogError):
        raise items[-1]
    return None


def _beginnings(file: Path) -> Iterator[bytes]:
    """More and more of a file of lines. A document can only be read whole."""
    if file.suffix != ".jsonl":
        yield file.read_bytes()
        return
    with file.open("rb") as stream:
        data, wanted = b"", _FIRST_LINES
        while True:
            lines = list(islice(stream, wanted))
            data += b"".join(lines)
            yield data
            if len(lines) < wanted:
                return
            wanted *= 4
