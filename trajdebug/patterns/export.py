"""Tables as CSV and Parquet."""

import csv
import re
from pathlib import Path

import pandas as pd

from trajdebug.ingest import TrajdebugError
from trajdebug.text import terminal_safe

# What a spreadsheet would run as a formula, or turn into a number or a date, such as the id 0012e4567890.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|\d[\d.,:/eE+-]*$")


def to_csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel misreads all but ASCII."""
    cells = table.astype(object).map(_as_text)
    return cells.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def to_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False)


WRITERS = {".csv": to_csv, ".parquet": to_parquet}


def export_table(table: pd.DataFrame, file: str | Path) -> None:
    """Write a table as CSV or Parquet, by the file's ending."""
    path = Path(file).expanduser()
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise TrajdebugError(f"{file}: the name must end in {' or '.join(WRITERS)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(write(table))


def _as_text(cell: object) -> object:
    if isinstance(cell, list):
        cell = " ".join(cell)
    if not isinstance(cell, str):
        return cell
    return terminal_safe(f"'{cell}" if _NOT_TAKEN_AS_TEXT.match(cell) else cell)
