"""The files of a folder, an archive or an upload, as a layout sees them."""

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ..dispatch import read_source
from ..errors import LogError
from ..files.decoding import decode_text
from ..files.limits import LimitExceeded, Limits
from ..files.logfile import LogFile
from ..files.source import Source
from ..records import Run
from ..values import Object, as_object, decoded

Claims = dict[str, Callable[[], LogFile] | None]
"""The files that belong to a job. One of each trial's has a function that makes the trial's log."""


@dataclass(frozen=True)
class Folder:
    files: dict[str, LogFile]
    """By their paths, with forward slashes. Nothing else can be read, so no reference leads outside."""
    limits: Limits
    root: Path | None = None
    """Where it is on disk, with links resolved."""

    def without(self, paths: Collection[str]) -> "Folder":
        return replace(self, files={path: log for path, log in self.files.items() if path not in paths})

    def get(self, path: str) -> LogFile | None:
        """None for a file that is missing, or is a link to somewhere outside."""
        log = self.files.get(posixpath.normpath(path))
        if log and log.path and self.root and not log.path.resolve().is_relative_to(self.root):
            return None
        return log

    def text(self, path: str) -> str:
        """Empty for a file that is missing or holds no text."""
        try:
            log = self.get(path)
            return decode_text(b"".join(Source(log, self.limits).chunks()), log.name) if log else ""
        except (LogError, LimitExceeded, OSError):
            return ""

    def json(self, path: str) -> Object:
        return as_object(decoded(self.text(path)))

    def peek(self, path: str, *, tail: bool = False) -> bytes:
        """The first or last few kilobytes of a file, for a cheap look at what it is."""
        try:
            with self.files[path].open() as stream:
                stream.seek(max(0, stream.seek(0, 2) - 4096) if tail else 0)
                return stream.read(4096).replace(b"\0", b"")
        except OSError:
            return b""

    def holds_a_run(self, log: LogFile) -> bool:
        try:
            runs = read_source(Source(log, self.limits), None)
            return any(isinstance(run, Run) and (run.steps or run.task) for run in runs)
        except (LogError, LimitExceeded, OSError):
            return False
