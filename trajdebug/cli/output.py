"""Writing to the terminal, where log text must stay text."""

import json
import sys
from pathlib import Path

from trajdebug.text import terminal_safe


def show(text: str = "") -> None:
    print(terminal_safe(text))


def show_json(record: object) -> None:
    """One object a line, in ASCII, so that it survives any terminal encoding or line splitter."""
    print(json.dumps(record))


def write_file(file: Path, content: str | bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)


def note(text: str) -> None:
    """Progress and remarks go to stderr, which keeps stdout clean for ``--json``."""
    print(terminal_safe(text), file=sys.stderr)


def complain(problem: object) -> None:
    note(f"trajdebug: {problem}")
