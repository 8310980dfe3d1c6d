"""The last pass over every run, whatever its format: safe text, and an id."""

import hashlib
import json
import re
from typing import TypeVar, cast

from .records import Record, Run
from .values import Json

Kept = TypeVar("Kept")

_UNSAFE = re.compile("[\0\ud800-\udfff]")
# A data URL, or bare base64 that opens like a PNG, JPEG, GIF or WebP file.
_IMAGE_SIGNS = (";base64,", "iVBORw0KGg", "/9j/", "R0lGOD", "UklGR")
_BASE64 = re.compile(
    r"(?:data:(?P<kind>\w{1,20})/[\w.+-]{1,60};base64,(?=[A-Za-z0-9+/]{16})"
    r"|(?:iVBORw0KGg|/9j/|R0lGOD|UklGR)(?=[A-Za-z0-9+/]{60}))"
    r"(?:[A-Za-z0-9+/]++|\\/|(?:\r?\n|\\n)(?=[A-Za-z0-9+/]{60}))*+={0,2}"
)


def clean_and_hash(run: Run) -> str:
    """Make the run's text safe to store, show and send, and return a digest of its content."""
    content = _content(run)
    described = "".join(f"{tool.name}{tool.description}" for tool in run.tools) + "".join(run.warnings)
    run.task_id, run.failure = cleaned(run.task_id), cleaned(run.failure)
    stateful = run.initial_state or run.state_schema or any(step.state for step in run.steps)
    if stateful or _needs_cleaning(content + described) or not _can_be_stored(run):
        cleaner = _Cleaner()
        cleaner.clean(run)
        run.warnings += cleaner.warnings()
        content = _content(run)
    return hashlib.sha256(content.encode()).hexdigest()


def cleaned(value: Kept) -> Kept:
    """Text, or a record, made safe in the same way."""
    return cast(Kept, _Cleaner().clean(value))


def _content(run: Run) -> str:
    """What makes a run this run. Places are left out, since they move with the way a file is saved."""
    parts = [run.task, run.instructions, run.id_seed or run.outcome, run.model or ""]
    for step in run.steps:
        parts += (
            "\x1e",
            step.actor,
            step.recipient or "",
            step.observation,
            step.thought,
            step.text,
            step.error,
        )
        if step.time:
            parts.append(step.time.isoformat())
        if step.state:
            parts += (step.state.text, step.state.rejected or "")
        for call in step.calls:
            parts += (call.name, call.arguments, call.result or "", call.id or "", "!" * call.error)
    return "\x1f".join(parts)


def _needs_cleaning(text: str) -> bool:
    if "\0" in text or any(sign in text for sign in _IMAGE_SIGNS):
        return True
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _can_be_stored(run: Run) -> bool:
    return not run.tools or not _needs_cleaning(
        json.dumps([tool.parameters for tool in run.tools], ensure_ascii=False)
    )


class _Cleaner:
    def __init__(self) -> None:
        self.characters = 0
        self.images = 0

    def clean(self, value: Json) -> Json:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list):
            return [self.clean(item) for item in value]
        if isinstance(value, dict):
            return {self.clean(key): self.clean(item) for key, item in value.items()}
        if isinstance(value, Record):
            vars(value).update({name: self.clean(item) for name, item in vars(value).items()})
        return value

    def _text(self, text: str) -> str:
        if not _needs_cleaning(text):
            return text
        text, characters = _UNSAFE.subn("\ufffd", text)
        text, images = _BASE64.subn(
            lambda found: "[image]" if found["kind"] in (None, "image") else "[file]", text
        )
        self.characters += characters
        self.images += images
        return text

    def warnings(self) -> list[str]:
        counts = (
            (self.characters, "NUL or half-surrogate characters with U+FFFD"),
            (self.images, "base64 images or files with placeholders"),
        )
        return [f"replaced {what} ({count})" for count, what in counts if count]
