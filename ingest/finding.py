"""Turns paths into logs: files, folders, patterns, archives and standard input."""

import glob
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from .dispatch import read_source
from .errors import LogError
from .files.limits import LimitExceeded, Limits
from .files.logfile import CHUNK_BYTES, LogFile, decompressed
from .files.source import Source
from .records import Run

Found = Iterator[LogFile | LogError]
OnSkip = Callable[[str], object]

_NEVER_LOGS = re.compile(
    r"(?:^|/)(?:readme|labels|licen[cs]e|changelog|notice)(?:\.\w+)?$|(?:^|/)(?:thumbs\.db|desktop\.ini)$"
    r"|\.(?:png|jpe?g|gif|svg|webp|ico|pdf|mp4|webm|py|pyc|sh|js|ts|css|ipynb|toml|lock|ini|cfg|patch|diff)$",
    re.IGNORECASE,
)
_SELDOM_LOGS = re.compile(
    r"(?:^|/)(?:manifest|index|config|metadata|meta|base_state|preds|results?|report|reward|requirements)"
    r"\.\w+$|\.(?:md|rst|html?|ya?ml|pred|meta\.json)$",
    re.IGNORECASE,
)
# OpenHands saves a file an event.
_ONE_EVENT = re.compile(r"/event[-_]\d{5,9}[-_][\w-]{1,40}\.json$|(?:^|/)events/\d{1,9}\.json$")
_SKIPPED_FOLDERS = ("__MACOSX", "__pycache__", "node_modules")
_ARCHIVE_DEPTH = 3


def find_logs(
    paths: Iterable[str | Path | LogFile], *, limits: Limits | None = None, on_skip: OnSkip | None = None
) -> Found:
    """Yield each log under these paths, and a LogError for a path that gives none.

    ``on_skip`` gets the name of each file in a folder or archive that is evidently no log.
    """
    finder = _Finder(limits or Limits.from_environment(), on_skip or (lambda name: None))
    for path in paths:
        found = False
        for item in finder.expand(path, 0) if isinstance(path, LogFile) else finder.path(str(path)):
            found = True
            yield item
        if not found:
            yield LogError(path.name if isinstance(path, LogFile) else str(path), "there are no logs in it")


class _Finder:
    def __init__(self, limits: Limits, on_skip: OnSkip) -> None:
        self.limits = limits
        self.on_skip = on_skip

    def path(self, given: str) -> Found:
        path = Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises for an unknown user
        try:
            if given == "-":
                yield from self.expand(self._drain("stdin", sys.stdin.buffer), 0)
            elif given and path.is_dir():
                yield from self._folder(given, path)
            elif path.is_file():
                yield from self.expand(LogFile(printable_name(given), path.absolute()), 0)
            elif given and path.exists():  # a pipe can be read only once
                with path.open("rb") as stream:
                    yield from self.expand(self._drain(given, stream), 0)
            else:
                yield from self._pattern(given, path)
        except (OSError, ValueError, LimitExceeded) as error:
            yield LogError(given, getattr(error, "strerror", None) or str(error))

    def _drain(self, name: str, stream: BinaryIO) -> LogFile:
        data = bytearray()
        while chunk := stream.read(CHUNK_BYTES):
            data += chunk
            self.limits.check_size(len(data))
        return LogFile.from_bytes(name, bytes(data))

    def _pattern(self, given: str, path: Path) -> Found:
        matches = sorted(glob.glob(str(path), recursive=True)) if given else []  # noqa: PTH207
        if not matches:
            yield LogError(given, "no such file or folder")
        for match in matches:
            if not ("**" in given and Path(match).is_dir()):
                yield from self.path(match)

    def _folder(self, given: str, folder: Path) -> Found:
        """Links to folders are not followed, so a loop of links ends."""
        events: list[LogFile] = []
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name = os.path.join(given, entry.name)  # noqa: PTH118 - keeps the path as it was given
            if _is_hidden(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self.path(name)
            elif entry.is_file():
                yield from self._member(LogFile(printable_name(name), Path(entry.path).absolute()), 0, events)
            else:
                self.on_skip(name)
        yield from self._joined(events)

    def _joined(self, events: list[LogFile]) -> Found:
        """One log for each folder of events."""
        folders: defaultdict[str, list[LogFile]] = defaultdict(list)
        for log in sorted(events, key=lambda log: (len(log.name), log.name)):
            folders[log.name.rpartition("/" if log.path is None else os.sep)[0]].append(log)
        for name, logs in folders.items():
            self.limits.check_size(sum(log.path.stat().st_size for log in logs if log.path))
            yield LogFile.from_bytes(name, b"\n".join(log.read_bytes() for log in logs))

    def _member(self, log: LogFile, depth: int, events: list[LogFile]) -> Found:
        name = log.name.replace(os.sep, "/")
        if _ONE_EVENT.search(name):
            events.append(log)
        elif _NEVER_LOGS.search(name) or (_SELDOM_LOGS.search(name) and not self._holds_a_run(log)):
            self.on_skip(log.name)
        else:
            yield from self.expand(log, depth)

    def _holds_a_run(self, log: LogFile) -> bool:
        try:
            return any(isinstance(item, Run) for item in read_source(Source(log, self.limits), None))
        except (LogError, LimitExceeded, OSError):
            return False

    def expand(self, log: LogFile, depth: int) -> Found:
        """The log itself, or the logs in it if it is an archive."""
        try:
            members = self._members(log)
            if members is None:
                yield log
                return
            if depth >= _ARCHIVE_DEPTH:
                raise LogError(log.name, f"archives are nested more than {_ARCHIVE_DEPTH} deep")
            events: list[LogFile] = []
            for name, data in members:
                if not any(_is_hidden(part) for part in PurePosixPath(name).parts):
                    member = LogFile.from_bytes(printable_name(f"{log.name}/{name}"), data)
                    yield from self._member(member, depth + 1, events)
            yield from self._joined(events)
        except LogError as error:
            yield error
        except OSError as error:
            yield LogError(log.name, error.strerror or str(error))

    def _members(self, log: LogFile) -> Iterator[tuple[str, bytes]] | None:
        with decompressed(log) as stream:
            magic = stream.read(512)
        is_zip = magic.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if not is_zip and magic[257:263] not in (b"ustar\0", b"ustar "):
            return None
        from .files import archives

        if not is_zip:
            return archives.tar_members(log, self.limits)
        names = archives.zip_names(log)
        if "[Content_Types].xml" in names:
            raise LogError(
                log.name, "this is an Office document; save the sheet as CSV, or the text as plain text"
            )
        is_eval = "_journal/start.json" in names or {"header.json", "summaries.json"} <= set(names)
        return None if is_eval else archives.zip_members(log, self.limits)


def printable_name(name: str) -> str:
    """A file name without the surrogates that stand for bytes in another encoding."""
    return name.encode("utf-8", "replace").decode()


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in _SKIPPED_FOLDERS
