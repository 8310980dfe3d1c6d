"""Sorts the rows of several runs, which may be interleaved, into a list for each run."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .files.source import Source
from .skipping import row_type, skipped_rows
from .values import Object, Row, as_object, as_text, first

Item = TypeVar("Item")

RUN_KEYS: tuple[str, ...] = (
    "run",
    "trajectory_id",
    "conversation_id",
    "session_id",
    "thread_id",
    "run_id",
    "trace_id",
)
RUN_KEYS += ("episode", "episode_id")
# A run that has been silent for this many rows is over. Without the bound a large file would be held whole.
_SILENCE = 20_000


def grouped(items: Iterable[Item], key: Callable[[Item], str], source: Source) -> Iterator[list[Item]]:
    """Yield each run's items. One with an empty key belongs to the run of the item before it."""
    groups: dict[str, list[Item]] = {}
    last_seen: OrderedDict[str, int] = OrderedDict()
    finished: set[str] = set()
    name = ""
    for position, item in enumerate(items):
        name = key(item) or name
        if name not in groups:
            last_seen.pop("", None)
            groups[name] = groups.pop("", [])
        groups[name].append(item)
        last_seen[name] = position
        last_seen.move_to_end(name)
        oldest = next(iter(last_seen))
        if position - last_seen[oldest] > _SILENCE:
            del last_seen[oldest]
            yield _release(oldest, groups, finished, source)
    for name in list(groups):
        yield _release(name, groups, finished, source)


def _release(name: str, groups: dict[str, list[Item]], finished: set[str], source: Source) -> list[Item]:
    if name in finished:
        source.warnings.append(
            f"the rows of run {name[:60]} are over {_SILENCE:,} rows apart, so it is read in parts; "
            "sort the file by run"
        )
    finished.add(name)
    return groups.pop(name)


def known_rows(rows: Iterable[Row], is_row: Callable[[Object], bool], source: Source) -> Iterator[Row]:
    """The rows that a format knows. The others are counted in a warning."""
    unknown: Counter[str] = Counter()
    for row in rows:
        if is_row(as_object(row.value)):
            yield row
        else:
            unknown[row_type(row.value)] += 1
    if unknown:
        source.warnings.append(skipped_rows(unknown, "of an unknown type"))


def run_key(row: Row) -> str:
    """The run that a row says it belongs to."""
    return as_text(first(as_object(row.value), *RUN_KEYS))
