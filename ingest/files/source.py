"""An open log, as the format readers see it."""

import io
from collections.abc import Iterator
from functools import cached_property

from ..errors import LogError
from ..records import Step
from ..values import Json
from .decoding import detect_encoding
from .limits import Limits
from .logfile import CHUNK_BYTES, LogFile, decompressed, was_cut

_HELD_BYTES = 16 * CHUNK_BYTES
_HEAD_CHARACTERS = 256_000


class Source:
    """A log's text and limits, and a place for what readers have to say about the file."""

    def __init__(self, log: LogFile, limits: Limits, *, keep_rows: bool = False) -> None:
        self.log = log
        self.name = log.name
        self.file_name = log.name.replace("\\", "/").rpartition("/")[2]
        self.limits = limits
        self.file_warnings: list[str] = []
        """Said of every run in the file."""
        self.warnings: list[str] = []
        """Said of the run being read."""
        self.stray_lines: list[int] = []
        """Numbers of the lines around the JSON that were passed over."""
        self._rows: dict[int, tuple[Step, list[Json]]] | None = {} if keep_rows else None

    def error(self, cause: str, place: str = "") -> LogError:
        return LogError(self.name, cause, place)

    def keep(self, step: Step, *rows: Json) -> None:
        """Note the raw rows that a step was read from, for "show the source"."""
        if self._rows is not None:
            kept = self._rows.setdefault(id(step), (step, []))[1]
            kept.extend(row for row in rows if row is not None and not any(row is old for old in kept))

    def rows_of(self, step: Step) -> list[Json]:
        return (self._rows or {}).get(id(step), (step, []))[1]

    def chunks(self) -> Iterator[bytes]:
        """The decompressed bytes in pieces, refused once they pass the size limit."""
        size = 0
        with decompressed(self.log) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                size += len(chunk)
                self.limits.check_size(size)
                yield chunk
            warning = "the compressed file is cut off; read up to the cut"
            if was_cut(stream) and warning not in self.file_warnings:
                self.file_warnings.append(warning)

    @cached_property
    def held(self) -> bytes | None:
        """All the bytes of a small file; None for one that is streamed."""
        pieces: list[bytes] = []
        size = 0
        for chunk in self.chunks():
            size += len(chunk)
            if size <= _HELD_BYTES:
                pieces.append(chunk)
        return b"".join(pieces) if size <= _HELD_BYTES else None

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, after decompression."""
        return (next(self.chunks()) if self.held is None else self.held)[:512]

    @cached_property
    def _encoding(self) -> str:
        encoding = detect_encoding(self.chunks() if self.held is None else [self.held], self.name)
        if encoding.warning:
            self.file_warnings.append(encoding.warning)
        return encoding.name

    @cached_property
    def head(self) -> str:
        """The start of the text, for recognising a format, with plain line ends."""
        lines: list[str] = []
        size = 0
        for line in self.lines():
            lines.append(line[:4000].rstrip("\n") + "\n")
            size += len(lines[-1])
            if size > _HEAD_CHARACTERS:
                break
        return "".join(lines)

    def lines(self, *, as_written: bool = False) -> Iterator[str]:
        """Lines with their ends. Only CR and LF end a line, never U+2028 and its kin."""
        with decompressed(self.log) as stream:
            newline = "" if as_written else "\n" if b"\n" in self.magic or b"\r" not in self.magic else None
            for line in io.TextIOWrapper(stream, self._encoding, "replace", newline):
                if not as_written and line.endswith("\r\n"):
                    line = line.rstrip("\r\n") + "\n"
                # Files joined with cat keep their byte-order marks.
                yield line.lstrip("\ufeff")
