"""Tables of results, as spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Iterator

from ..errors import LogError
from ..values import Object

_TITLE_LINES = 20


def csv_records(
    text: str, name: str, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[tuple[int, Object]]:
    """The header shows the delimiter, and may stand below a title."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        for header in reader:
            if is_header(header):
                for row in reader:
                    if any(row[len(header) :]):
                        cause = f"more cells than columns; put a value that holds {delimiter!r} in quotes"
                        raise LogError(name, cause, f"line {reader.line_num}")
                    if row != header:
                        yield reader.line_num, dict(zip(header, row, strict=False))
                return
            if reader.line_num > _TITLE_LINES:
                break
    raise LogError(name, f"expected {wanted}")
