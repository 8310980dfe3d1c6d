"""What a person says of how runs failed: an expected answer, a test report, or a table for many runs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .endings import Ending
from .errors import LogError
from .failures.checker import broken_checker, tool_is_missing
from .failures.kinds import brief, combined, wrong_answer
from .failures.reports import plain, said_of, tests_in
from .failures.swe_bench import report_failure
from .files.decoding import decode_text
from .files.tables import csv_records
from .outcomes import verdict
from .records import Failure, Run
from .values import Object, as_object, as_text, decoded

_KEYS = ("run", "file", "task_id")
_FACTS = ("outcome", "expected", "failure")
_COLUMNS = "a column file, task_id or run, and a column outcome, expected or failure"


def said_failure(expected: str = "", failure: str = "", source: str = "the user") -> Failure | None:
    """``failure`` is a test report of any kind, or plain words."""
    answer = wrong_answer([expected.strip()], "the user") if expected.strip() else None
    # Lines copied from a terminal may be padded to its width.
    if not (text := "\n".join(line.rstrip() for line in plain(failure).split("\n")).strip()):
        return answer
    report = as_object(decoded(text))
    if tests_in(text) == []:
        raise LogError(source, "this report names no test that failed")
    found = broken_checker(text, source) if tool_is_missing(text) else None
    for fields in (report, *map(as_object, report.values())):
        found = found or report_failure(fields, source)
    found = found or said_of(text, source)
    return combined(answer, found) if answer and found.kind == "reported" else combined(found, answer)


@dataclass
class _Row:
    line: int
    key: str
    value: str
    ending: Ending
    used: bool = False


class Results:
    """Endings for runs. A table's row goes before what is said of all runs."""

    def __init__(
        self, *, expected: str = "", failure: str | Path | None = None, table: str | Path | None = None
    ) -> None:
        report = _text_of(failure) if failure else ""
        for_all = said_failure(expected, report, Path(failure or "").name)
        self._for_all = Ending(failure=for_all) if for_all else None
        self._table = str(table)
        self._rows = list(_rows(_text_of(table), self._table)) if table else []
        if table and not self._rows:
            raise LogError(self._table, "the table has no rows")
        self._index: defaultdict[tuple[str, str], list[_Row]] = defaultdict(list)
        first: dict[tuple[str, str, str | None], _Row] = {}
        for row in self._rows:
            if (
                other := first.setdefault((row.key, row.value, row.ending.task_id), row)
            ).ending != row.ending:
                cause = f"line {other.line} says something else of {row.value}; name each run by file or run"
                raise LogError(self._table, cause, f"line {row.line}")
            self._index[row.key, row.value].append(row)
            if row.key == "file" and "/" in row.value:
                self._index["longer", row.value.rpartition("/")[2]].append(row)

    def __bool__(self) -> bool:
        return bool(self._for_all or self._rows)

    def about(self, run: Run) -> Ending | None:
        rows = self._matching(run)
        for row in rows:
            row.used = True
        if rows and self._for_all and not rows[0].ending.failure:
            return rows[0].ending.over(self._for_all)
        return rows[0].ending if rows else self._for_all

    def unmatched(self) -> list[str]:
        """A line for each row of the table that no run has matched so far."""
        return [
            f"{self._table}: line {row.line}: no run matches the {row.key} {brief(row.value)}"
            for row in self._rows
            if not row.used
        ]

    def _matching(self, run: Run) -> list[_Row]:
        """The most particular first: the id, the longest end of the path, and last the task."""
        given = _as_path(run.file)
        parts = _as_path(str(Path(given).absolute())).split("/")
        stems = [parts[-1].rpartition(".")[0], parts[-1].partition(".")[0]]
        files = [given, *("/".join(parts[start:]) for start in range(len(parts))), *stems]
        tasks = [run.task_id] if run.task_id else stems
        keys = [("run", run.id), *(("file", file) for file in files), *(("task_id", task) for task in tasks)]
        rows = [row for key in keys for row in self._index.get(key, ())]
        if "/" not in given and len(longer := self._index.get(("longer", given), [])) == 1:
            rows += longer
        return [row for row in rows if row.key != "file" or _same_task(row, run)]


def _same_task(row: _Row, run: Run) -> bool:
    """One file may hold the runs of many tasks."""
    return not (run.task_id and row.ending.task_id) or run.task_id == row.ending.task_id


def _as_path(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _text_of(file: str | Path) -> str:
    try:
        text = decode_text(Path(file).expanduser().read_bytes(), str(file))
    except OSError as error:
        raise LogError(str(file), error.strerror or str(error)) from None
    if not text.strip():
        raise LogError(str(file), "the file is empty")
    return text


def _rows(text: str, name: str) -> Iterator[_Row]:
    is_json = text.lstrip().startswith(("{", "["))
    wanted = f"CSV or JSONL with {_COLUMNS}"
    for line, record in _json_records(text, name) if is_json else csv_records(text, name, _is_header, wanted):
        cells = {_column(key): as_text(value).strip() for key, value in record.items()}
        if not any(cells.values()):
            continue
        key = next((key for key in _KEYS if cells.get(key)), "file")
        word = cells.get("outcome", "")
        outcome = verdict(word.replace(",", "."))
        if outcome == "unknown" and word.lower() not in ("", "unknown", "n/a", "na", "null", "none", "-"):
            raise LogError(name, f"the outcome {brief(word)!r} is neither passed nor failed", f"line {line}")
        failure = said_failure(cells.get("expected", ""), cells.get("failure", ""), Path(name).name)
        ending = Ending(outcome=outcome, task_id=cells.get("task_id") or None, failure=failure)
        value = _as_path(cells.get(key, "")) if key == "file" else cells[key]
        yield _Row(line, key, value, ending)


def _column(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def _is_header(headings: list[str]) -> bool:
    columns = set(map(_column, headings))
    return not columns.isdisjoint(_KEYS) and not columns.isdisjoint(_FACTS)


def _json_records(text: str, name: str) -> Iterator[tuple[int, Object]]:
    whole = decoded(text)
    lines = (
        [whole]
        if isinstance(whole, dict)
        else whole
        if isinstance(whole, list)
        else re.split("\r\n?|\n", text)
    )
    for number, line in enumerate(lines, 1):
        record = as_object(decoded(line))
        if not set(map(_column, record)).isdisjoint(_KEYS):
            yield number, record
        elif as_text(line).strip():
            raise LogError(name, f"expected a JSON object with {_COLUMNS}", f"line {number}")
