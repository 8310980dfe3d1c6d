"""Turns paths into logs: files, folders, patterns, archives and standard input."""

import os
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from .dispatch import SHAPE_ERRORS
from .errors import LogError
from .files.limits import LimitExceeded, Limits
from .files.logfile import CHUNK_BYTES, LogFile, decompressed
from .jobs import claimed
from .jobs.folder import Folder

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
_WILDCARD = re.compile(r"[*?\[]")


def find_logs(
    paths: Iterable[str | Path | LogFile], *, limits: Limits | None = None, on_skip: OnSkip | None = None
) -> Found:
    """Yield each log under these paths, and a LogError for a path that gives none.

    ``on_skip`` gets the name of each file in a folder or archive that is evidently no log.
    Files that stand side by side in a list of paths may be the parts of one job.
    """
    finder = _Finder(limits or Limits.from_environment(), on_skip or (lambda name: None))
    logs = (_as_file(path) or str(path) for path in paths)
    for are_files, group in groupby(
        logs, lambda log: isinstance(paths, Sequence) and isinstance(log, LogFile)
    ):
        if are_files:
            yield from finder.side_by_side([log for log in group if isinstance(log, LogFile)])
        else:
            for path in group:
                yield from finder.given(path)


def _as_file(path: str | Path | LogFile) -> LogFile | None:
    if isinstance(path, LogFile):
        return path
    file = os.path.expanduser(path)  # noqa: PTH111 - Path.expanduser raises for an unknown user
    is_file = path != "-" and os.path.isfile(file)  # noqa: PTH113 - Path.is_file raises for an odd name
    return LogFile(printable_name(str(path)), Path(file).absolute()) if is_file else None


class _Finder:
    def __init__(self, limits: Limits, on_skip: OnSkip) -> None:
        self.limits = limits
        self.on_skip = on_skip

    def given(self, path: str | LogFile) -> Found:
        found = False
        for item in self._expand(path, 0) if isinstance(path, LogFile) else self._path(path):
            found = True
            yield item
        if not found:
            yield LogError(path.name if isinstance(path, LogFile) else path, "there are no logs in it")

    def side_by_side(self, logs: list[LogFile]) -> Found:
        """Each was asked for by name, so none is skipped unless it belongs to a job."""
        files = {_key(log): log for log in logs}
        claims = claimed(Folder(files, self.limits)) if len(files) == len(logs) > 1 else {}
        for log in logs:
            if _key(log) not in claims:
                yield from self.given(log)
            elif trial := claims[_key(log)]:
                yield _log_of(trial, log)

    def _path(self, given: str) -> Found:
        path = Path(os.path.expanduser(given))  # noqa: PTH111
        try:
            if given == "-":
                yield from self._expand(self._drain("stdin", sys.stdin.buffer), 0)
            elif given and path.is_dir():
                yield from self._among(self._walk(given, path), 0, path.resolve())
            elif given and path.exists():  # a pipe can be read only once
                with path.open("rb") as stream:
                    yield from self._expand(self._drain(given, stream), 0)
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
        """Unlike the glob module, pathlib does not follow links into a circle."""
        fixed = list(takewhile(lambda part: not _WILDCARD.search(part), path.parts))
        base, pattern = Path(*fixed), Path(*path.parts[len(fixed) :])
        everything = pattern / "*" if pattern.name == "**" else pattern
        matches: dict[str, Path] = {}
        for match in sorted(base.glob(str(everything)), key=str) if pattern.parts else ():
            hidden = any(part.startswith(".") for part in match.relative_to(base).parts)
            if (not hidden or "/." in f"/{pattern.as_posix()}") and not ("**" in given and match.is_dir()):
                matches.setdefault(os.path.realpath(match), match)
        if not matches:
            yield LogError(given, "no such file or folder")
        yield from find_logs(list(matches.values()), limits=self.limits, on_skip=self.on_skip)

    def _walk(self, given: str, folder: Path) -> Found:
        """Links to folders are not followed, so a loop of links ends."""
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield LogError(given, error.strerror or str(error))
            return
        for entry in entries:
            name = os.path.join(given, entry.name)  # noqa: PTH118 - keeps the path as it was given
            if _is_hidden(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(name, Path(entry.path))
            elif os.path.isfile(entry):  # noqa: PTH113 - entry.is_file raises for a link to itself
                yield LogFile(printable_name(name), Path(entry.path).absolute(), found=True)
            else:
                self.on_skip(name)

    def _among(self, listing: Iterable[LogFile | LogError], depth: int, root: Path | None = None) -> Found:
        """The logs among the files of a folder or an archive."""
        items: list[LogFile | LogError] = []
        try:
            items.extend(listing)
        except LogError as error:  # what came before the damage is still read
            items.append(error)
        folder = Folder({_key(log): log for log in items if isinstance(log, LogFile)}, self.limits, root)
        claims = claimed(folder)
        events: list[LogFile] = []
        for log in items:
            if isinstance(log, LogError):
                yield log
            elif (name := _key(log)) in claims:
                if trial := claims[name]:
                    yield _log_of(trial, log)
            elif _ONE_EVENT.search(name):
                events.append(log)
            elif _NEVER_LOGS.search(name) or (_SELDOM_LOGS.search(name) and not folder.holds_a_run(log)):
                self.on_skip(log.name)
            else:
                yield from self._expand(log, depth)
        yield from self._joined(events)

    def _joined(self, events: list[LogFile]) -> Found:
        """One log for each folder of events."""
        folders: defaultdict[str, list[LogFile]] = defaultdict(list)
        for log in sorted(events, key=lambda log: (len(log.name), log.name)):
            folders[log.name.rpartition("/" if log.path is None else os.sep)[0]].append(log)
        for name, logs in folders.items():
            self.limits.check_size(sum(log.path.stat().st_size for log in logs if log.path))
            yield LogFile.from_bytes(name, b"\n".join(log.read_bytes() for log in logs))

    def _expand(self, log: LogFile, depth: int) -> Found:
        """The log itself, or the logs in it if it is an archive."""
        try:
            members = self._members(log)
            if members is None:
                yield log
                return
            if depth >= _ARCHIVE_DEPTH:
                raise LogError(log.name, f"archives are nested more than {_ARCHIVE_DEPTH} deep")
            files = (
                LogFile(printable_name(f"{log.name}/{name}"), data=data, found=True)
                for name, data in members
                if not any(_is_hidden(part) for part in PurePosixPath(name).parts)
            )
            yield from self._among(files, depth + 1)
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


def _log_of(trial: Callable[[], LogFile], file: LogFile) -> LogFile | LogError:
    try:
        return trial()
    except SHAPE_ERRORS as error:  # one odd trial must not end a job
        return LogError(file.name, f"this trial has a shape that cannot be read ({error})"[:300])


def _key(log: LogFile) -> str:
    return posixpath.normpath(str(log.path or log.name).replace("\\", "/"))


def printable_name(name: str) -> str:
    """A file name without the surrogates that stand for bytes in another encoding."""
    return name.encode("utf-8", "replace").decode()


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name in _SKIPPED_FOLDERS
