"""Recognises what a log holds and hands each part to its format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .errors import LogError
from .failures.in_log import read_record
from .files.limits import LimitExceeded
from .files.source import Source
from .formats import FORMATS, Format, matching, plugins
from .outcomes import outcome_of
from .records import Run
from .state.snapshots import with_field_names
from .syntax.jsonstream import Broken, JsonStream, whole_document
from .values import Json, Row, as_word, first

Results = Iterator[Run | LogError]

_LOOKAHEAD = 2000
"""How many values may be of no known format before a file is given up."""
_VOTES = 8
_WRAPPER_DEPTH = 4
# What a wrapper keeps beside a run to score it. It is never searched for a run.
_ANSWER_KEYS = ("ground_truth", "expected", "reference", "gold", "target", "label", "answer", "solution")
SHAPE_ERRORS: tuple[type[Exception], ...] = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    RecursionError,
)


def read_source(source: Source, chosen: Format | None) -> Results:
    """Yield the runs of a log, or raise LogError if no format knows it."""
    attempt = _Attempt(source, (chosen,) if chosen else FORMATS)
    yield from attempt.read()
    if not attempt.recognised and not chosen and plugins():
        source.stray_lines.clear()  # left by the search for JSON
        attempt = _Attempt(source, plugins())
        yield from attempt.read()
    if attempt.recognised:
        return
    if not source.head.strip():
        raise source.error("the file is empty")
    raise attempt.failure(chosen)


def read_records(rows: Iterator[Row], source: Source) -> Results:
    """Yield the runs in the rows of a table, as if they were lines of JSON."""
    attempt = _Attempt(source, FORMATS)
    yield from attempt.read_stream(rows)
    if not attempt.recognised:
        raise attempt.failure(None) if attempt.unknown else source.error("the table has a header and no rows")


class _Attempt:
    """One pass over a log with one set of formats."""

    def __init__(self, source: Source, formats: tuple[Format, ...]) -> None:
        self.source = source
        self.formats = formats
        self.recognised = False
        self.unknown: Row | None = None
        self._broken: Broken | None = None

    def read(self) -> Results:
        if found := self._binary_format():
            yield from self._run(found, "", "read_binary")
        elif document := whole_document(self.source):
            yield from self._value(document, 0)
            self.unknown = document
        elif found := self._text_format():
            yield from self._run(found, "", "read_text")
        else:
            yield from self.read_stream(iter(JsonStream(self.source)))

    def failure(self, chosen: Format | None) -> LogError:
        if self._broken:
            return self.source.error(self._broken.cause, self._broken.place)
        expected = f"not in the {chosen.name} format" if chosen else "not a known log format"
        if self.unknown:
            return self.source.error(
                f"{expected}: {_describe(self.unknown.value)}", self.unknown.place or "line 1"
            )
        return self.source.error(
            f"{expected}: found no JSON, no table of steps and no Thought/Action lines", "line 1"
        )

    def _binary_format(self) -> Format | None:
        return next((entry for entry in self.formats if self.source.magic.startswith(entry.magic)), None)

    def _text_format(self) -> Format | None:
        for entry in self.formats:
            if entry.text and hasattr(entry.reader, "is_text") and entry.reader.is_text(self.source.head):
                return entry
        return None

    def _run(self, entry: Format, place: str, reader: str, *content: object) -> Results:
        """Call a reader, so that whatever goes wrong in one document leaves the others readable."""
        self.recognised = True
        try:
            for item in getattr(entry.reader, reader)(*content, self.source):
                if isinstance(item, Run):
                    item.format = item.format or entry.name
                yield item
        except LogError as error:
            yield error
        except LimitExceeded as error:
            yield self.source.error(str(error), place)
        except SHAPE_ERRORS as error:
            cause = f"this {entry.name} log has a shape that cannot be read ({type(error).__name__}: {error})"
            yield self.source.error(cause[:300], place)

    def _document_format(self, value: Json) -> Format | None:
        return next(matching(self.formats, "is_document", value), None) if isinstance(value, dict) else None

    def _row_format(self, values: Iterable[Json]) -> Format | None:
        """The most particular format among these rows. None if most are rather whole runs."""
        votes: Counter[Format | None] = Counter()
        for value in values:
            if isinstance(value, dict):
                row = next(matching(self.formats, "is_row", value), None)
                document = self._document_format(value)
                if document and not (row and self.formats.index(row) < self.formats.index(document)):
                    votes[None] += 1
                elif row:
                    votes[row] += 1
                if votes.total() >= _VOTES:
                    break
        if votes[None] * 2 >= votes.total():
            return None
        return next(entry for entry in self.formats if votes[entry])

    def _lone_row_format(self, value: Json, depth: int) -> Format | None:
        """One row can be a whole trace. Inside a wrapper, one message or step is no run."""
        entry = self._row_format([value])
        return entry if entry and (depth == 0 or entry.nests) else None

    def _value(self, row: Row, depth: int) -> Results:
        if isinstance(row.value, list):
            row = Row(list(map(with_field_names, row.value)), row.place)
        value = row.value
        if entry := self._document_format(value):
            for item in self._run(entry, row.place, "read_document", row):
                if isinstance(item, Run):
                    read_record(item, value, self.source.file_name)
                yield item
        elif isinstance(value, list) and (entry := self._row_format(value[:_LOOKAHEAD])):
            yield from self._run(entry, row.place, "read_rows", row.items())
        elif isinstance(value, list) and depth < _WRAPPER_DEPTH:
            yield from self._each(row.items(), depth + 1)
        elif entry := self._lone_row_format(value, depth):
            yield from self._run(entry, row.place, "read_rows", [row])
        elif isinstance(value, dict) and depth < _WRAPPER_DEPTH:
            yield from self._unwrap(row, depth + 1)

    def _unwrap(self, wrapper: Row, depth: int) -> Results:
        """Find the runs under keys of any name. A lone run takes the wrapper's verdict and task."""
        keys = [key for key in wrapper.value if not key.lower().startswith(_ANSWER_KEYS)]
        found = chain.from_iterable(self._value(wrapper.child(key), depth) for key in keys)
        opening = list(islice(found, 2))
        if len(opening) == 1 and isinstance(run := opening[0], Run):
            run.outcome = outcome_of(wrapper.value) if run.outcome == "unknown" else run.outcome
            run.task = run.task or as_word(first(wrapper.value, "task", "question", "instruction", "goal"))
            read_record(run, wrapper.value, self.source.file_name)
        yield from chain(opening, found)

    def _each(self, items: Iterable[Row | Broken], depth: int) -> Results:
        """Read each item as whole runs. Once some are, those that are not are errors."""
        errors: list[LogError] = []
        any_read = False
        for item in items:
            read = False
            for result in self._salvage(item) if isinstance(item, Broken) else self._value(item, depth):
                read = any_read = True
                yield result
            if isinstance(item, Broken):
                self._broken = self._broken or item
                if item.last and any_read and not read:
                    self.source.warnings.append(f"{item.place}: the last run is cut off and was left out")
                else:
                    errors.append(self.source.error(item.cause, item.place))
            elif not read:
                self.unknown = self.unknown or item
                errors.append(self.source.error(f"not a run: {_describe(item.value)}", item.place))
            if any_read:
                yield from errors
                errors.clear()
            elif len(errors) > _LOOKAHEAD:
                return

    def _salvage(self, broken: Broken) -> Results:
        """The whole runs in a list of runs that breaks off."""
        if not self._row_format(row.value for row in broken.items[:_LOOKAHEAD]):
            yield from self._each(broken.items, 1)

    def read_stream(self, items: Iterator[Row | Broken]) -> Results:
        items = (
            Row(with_field_names(item.value), item.place) if isinstance(item, Row) else item for item in items
        )
        opening: list[Row | Broken] = []
        known = 0
        for item in islice(items, _LOOKAHEAD):
            opening.append(item)
            known += self._weight(item)
            if known >= _VOTES:
                break
        entry = self._row_format(item.value for item in opening if isinstance(item, Row))
        everything = chain(opening, items)
        if entry:
            yield from self._run(entry, "", "read_rows", self._rows(everything))
        else:
            yield from self._each(everything, 1)

    def _weight(self, item: Row | Broken) -> int:
        """How much an item says about the format. Whole runs can be large, so few of them are read ahead."""
        if isinstance(item, Broken):
            return 0
        if isinstance(item.value, list) or self._document_format(item.value):
            return _VOTES // 2
        return int(self._row_format([item.value]) is not None)

    def _rows(self, items: Iterable[Row | Broken]) -> Iterator[Row]:
        damaged = 0
        for item in items:
            if isinstance(item, Row):
                yield from item.items() if isinstance(item.value, list) else [item]
            elif item.last:
                self.source.warnings.append(f"{item.place}: the last row is cut off; all before it was read")
            elif (damaged := damaged + 1) <= 10:
                self.source.warnings.append(f"{item.place}: skipped a row of {item.cause}")
        if damaged > 10:
            self.source.warnings.append(f"skipped {damaged - 10} more rows of invalid JSON")


def _describe(value: Json) -> str:
    if isinstance(value, dict) and value:
        empty = [
            key for key in ("messages", "history", "traj", "steps", "trajectory") if value.get(key) == []
        ]
        keys = ", ".join(key[:40] for key in islice(value, 8))
        return f"its list of {empty[0]} is empty" if empty else f"a JSON object with the keys {keys}"
    if isinstance(value, list) and value:
        return (
            "a JSON list" if isinstance(value[0], list) else f"a list that starts with {_describe(value[0])}"
        )
    return "empty JSON" if value in ({}, [], None) else "a single JSON value"
