"""Lessons in files: a section of AGENTS.md, a skill folder, and JSONL read back."""

import codecs
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.memory.export import to_markdown, to_skill
from trajdebug.memory.records import Lesson
from trajdebug.memory.repeats import stated_in
from trajdebug.text import in_quotes
from trajdebug.text.validation import first_fault

BEGIN = "<!-- trajdebug:memory:begin -->"
END = "<!-- trajdebug:memory:end -->"
SECTION_BYTES = len(f"{BEGIN}\n#{END}\n")
"""What a section takes beyond the Markdown export."""
_SKILL_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*")


def update_section(path: str | Path, lessons: Sequence[Lesson]) -> None:
    """Put the lessons between the markers of a file, or at its end. Every other byte stays as it is."""
    # CLAUDE.md is often a link to AGENTS.md, which replacing it would cut.
    file = Path(path).resolve()
    data = file.read_bytes() if file.exists() else b""
    encoding = _encoding_of(data, str(path))
    text = data.decode(encoding, "surrogateescape")
    newline = "\r\n" if "\r\n" in text else "\n"
    section = f"{BEGIN}\n{to_markdown(lessons, level=2)}{END}".replace("\n", newline)
    begins, ends = (
        list(re.finditer(rf"(?m)(?:^|(?<=\ufeff)){mark}(?=[ \t]*\r?$)", text)) for mark in (BEGIN, END)
    )
    if not begins and not ends:
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        text += gap + section + newline
    elif len(begins) == len(ends) == 1 and begins[0].start() < ends[0].start():
        text = text[: begins[0].start()] + section + text[ends[0].end() :]
    else:
        raise TrajdebugError(f"{path}: expected one {BEGIN} line and then one {END} line; left unchanged")
    _replace(file, text.encode(encoding, "surrogateescape"))


def already_stated(path: str | Path, lessons: Sequence[Lesson]) -> Iterator[str]:
    """A sentence for each of the user's corrections that the file's own text holds as a rule."""
    said, file = [lesson for lesson in lessons if lesson.times], Path(path)
    if not said or not file.is_file() or not (data := file.read_bytes()).strip():
        return
    before, _, rest = decode_text(data, str(path)).partition(BEGIN)
    ours, _, after = rest.partition(END)
    own_text = before + "\n" * ours.count("\n") + after
    for lesson in said:
        if line := stated_in(own_text, lesson.evidence[0].text if lesson.evidence else lesson.advice):
            yield (
                f"{in_quotes(lesson.advice, 80)} is already in {file.name}, line {line}. "
                "Unless you have added it since, the rule was broken anyway."
            )


def write_skill(folder: str | Path, lessons: Sequence[Lesson]) -> Path:
    """Write ``folder/SKILL.md``. A skill must be named after its folder."""
    folder = Path(folder)
    name = folder.resolve().name
    if not _SKILL_NAME.fullmatch(name):
        raise TrajdebugError(f"{folder}: name a skill's folder in lower-case letters, digits and hyphens")
    folder.mkdir(parents=True, exist_ok=True)
    _replace(folder / "SKILL.md", to_skill(lessons, name).encode())
    return folder / "SKILL.md"


def read_lessons(data: bytes, name: str) -> list[Lesson]:
    """Read exported JSONL. One bad line refuses the file, so that an import is never partial."""
    lessons = []
    for number, line in enumerate(decode_text(data, name).split("\n") if data.strip() else [], 1):
        if not line.strip():
            continue
        try:
            lessons.append(Lesson.model_validate_json(line))
        except ValidationError as error:
            raise TrajdebugError(f"{name}: line {number}: not a lesson: {first_fault(error)}") from error
    return lessons


def _encoding_of(data: bytes, name: str) -> str:
    """An encoding that gives the same bytes back, byte-order mark included."""
    for mark, encoding in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
        if data.startswith(mark) and len(data) % 2 == 0:
            return encoding
    if b"\0" in data:
        raise TrajdebugError(f"{name}: not a text file; left unchanged")
    return "utf-8"


def _replace(file: Path, data: bytes) -> None:
    """Write beside the file and rename, so that a full disk cannot leave half of it."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise TrajdebugError(f"{file}: {error.strerror}") from error
