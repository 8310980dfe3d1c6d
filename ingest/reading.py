"""Reads logs into runs."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from .cleaning import clean_and_hash
from .dispatch import read_source
from .errors import LogError, NotALog
from .failures.in_log import read_last_step
from .files.limits import LimitExceeded, Limits
from .files.logfile import LogFile
from .files.source import Source
from .finding import OnSkip, find_logs
from .formats import Format, format_named
from .formats.skill_state.wrapped import unwrap_steps
from .records import Run

Item = TypeVar("Item")

_ID_LENGTH = 12
_FEW_FILES = 10


def read_runs(path: str | Path, *, format: str | None = None, limits: Limits | None = None) -> list[Run]:
    """Read every run in a file, folder or archive. Raises LogError if any of it cannot be read."""
    runs = []
    for item in read_all([path], format=format, limits=limits):
        if isinstance(item, LogError):
            raise item
        runs.append(item)
    return runs


def read_all(
    paths: Iterable[str | Path | LogFile],
    *,
    format: str | None = None,
    limits: Limits | None = None,
    on_skip: OnSkip | None = None,
) -> Iterator[Run | LogError]:
    """Stream the runs under these paths, and a LogError for each input that cannot be read."""

    def items() -> Iterator[Run | LogError]:
        twins = Twins()
        for log in find_logs(paths, limits=limits, on_skip=on_skip):
            for item in [log] if isinstance(log, LogError) else read_log(log, format=format, limits=limits):
                if isinstance(item, Run) and isinstance(log, LogFile) and log.trial:
                    twins.tell_apart(item, log.trial.name)
                yield item

    return without_bystanders(items(), on_skip)


def without_bystanders(items: Iterable[Item], on_skip: OnSkip | None) -> Iterator[Item | LogError]:
    """A few files of no known format may be logs that we cannot read. Many are a folder's other contents."""
    unknown: list[NotALog] = []
    anything_else = False
    for item in items:
        if isinstance(item, NotALog):
            unknown.append(item)
        else:
            anything_else = True
            yield item
    if len(unknown) <= _FEW_FILES:
        yield from unknown
    elif not anything_else:
        yield LogError(unknown[0].file, f"neither this nor {len(unknown) - 1:,} other files hold a known log")
    elif on_skip:
        for error in unknown:
            on_skip(error.file)


class Twins:
    """Two trials with the very same log are two runs. The first keeps the log's id."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}

    def tell_apart(self, run: Run, trial: str, known_owner: str = "") -> bool:
        """Give the run an id of its own if another trial has its id. Returns whether it did."""
        if self._owners.setdefault(run.id, known_owner or trial) == trial:
            return False
        run.id_seed = f"{run.id_seed or run.outcome} {trial}"
        run.id = clean_and_hash(run)[:_ID_LENGTH]
        return True


def read_log(
    log: LogFile, *, format: str | None = None, limits: Limits | None = None
) -> Iterator[Run | LogError]:
    """Stream the runs of a log. What cannot be read is yielded as a LogError, and the rest still loads."""
    chosen = format_named(format) if format else None
    limits = limits or Limits.from_environment()
    for found in find_logs([log], limits=limits):
        yield from [found] if isinstance(found, LogError) else _read(Source(found, limits), chosen)


def raw_source(log: LogFile, run: Run, step: int) -> str:
    """The rows of the log that a step was read from; empty if the log no longer gives this run."""
    limits = Limits.from_environment()
    for found in find_logs([log], limits=limits):
        if isinstance(found, LogError):
            continue
        source = Source(found, limits, keep_rows=True)
        for item in _read(source, None):
            if not isinstance(item, Run) or not 1 <= step <= len(item.steps):
                continue
            # A session that has grown keeps the id of its first copy.
            if item.id == run.id or (run.session and (item.session, item.steps) == (run.session, run.steps)):
                return _show(source.rows_of(item.step(step)))
    return ""


def _show(rows: list[object]) -> str:
    texts = [
        row if isinstance(row, str) else json.dumps(row, ensure_ascii=False, indent=2, default=str)
        for row in rows
    ]
    return "\n".join(texts).encode("utf-8", "backslashreplace").decode()


def _read(source: Source, chosen: Format | None) -> Iterator[Run | LogError]:
    """Each run is held back until the next is read, so that the last can carry the file's last warnings."""
    digests: Counter[str] = Counter()
    held: Run | None = None
    failed = False
    count = 0
    for item in _guarded(source, chosen):
        if held:
            yield held
            held = None
        if isinstance(item, LogError):
            failed = True
            yield item
            continue
        held = item
        held.warnings += source.file_warnings + _take_warnings(source)
        held.file, held.index, count = "", count, count + 1
        digest = clean_and_hash(held)
        twin = digests[digest]
        digests[digest] += 1
        held.id = (hashlib.sha256(f"{digest}{twin}".encode()).hexdigest() if twin else digest)[:_ID_LENGTH]
        held.file, held.project = source.name, held.project or source.log.project
        if source.log.trial:
            source.log.trial.settle(held)
    if held:
        held.warnings += _take_warnings(source)
        yield held
    elif not failed:
        yield source.error("the log holds no runs")


def _guarded(source: Source, chosen: Format | None) -> Iterator[Run | LogError]:
    try:
        for item in read_source(source, chosen):
            if isinstance(item, LogError):
                yield item
            elif item.steps or item.task or item.instructions:
                source.limits.check_steps(len(item.steps))
                unwrap_steps(item)
                read_last_step(item)
                yield item
            else:
                yield source.error(
                    "; ".join([f"this {item.format} run holds no task and no steps", *item.warnings])
                )
    except LogError as error:  # no format took the file
        is_damaged = ".json" in source.file_name and not error.cause.startswith("not a known")
        yield NotALog(*error.args) if source.log.found and not is_damaged else error
    except LimitExceeded as error:
        yield source.error(str(error))
    except OSError as error:
        yield source.error(error.strerror or str(error))


def _take_warnings(source: Source) -> list[str]:
    warnings, stray = source.warnings, source.stray_lines
    source.warnings, source.stray_lines = [], []
    if stray:
        lines = "1 line" if len(stray) == 1 else f"{len(stray)} lines"
        warnings.append(f"skipped {lines} of text around the content, from line {stray[0]}")
    return warnings
