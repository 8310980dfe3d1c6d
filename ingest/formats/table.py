"""CSV, TSV and Parquet. A row is a step, a message, a span or a whole run: the other formats decide."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

from ..dispatch import read_records
from ..errors import LogError
from ..files.source import Source
from ..records import Run
from ..values import Json, Row
from . import step_records

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_LOOKS_LIKE_A_NAME = re.compile(r"[\w .#()/-]{0,60}")
_OTHER_HEADERS = (
    {"role", "content"},
    {"speaker", "text"},
    {"messages"},
    {"conversations"},
    {"context.span_id"},
)
_GENERIC = ("step-records", "openai-chat")


def is_text(head: str) -> bool:
    return _find_header(head) is not None


def read_text(source: Source) -> Iterator[Run | LogError]:
    return _read(_csv_rows(source), source)


def read_binary(source: Source) -> Iterator[Run | LogError]:
    return _read(_parquet_rows(source), source)


def _read(rows: Iterable[Row], source: Source) -> Iterator[Run | LogError]:
    for item in read_records(iter(rows), source):
        if isinstance(item, Run) and item.format in _GENERIC:
            item.format = "table"
        yield item


def _find_header(head: str) -> tuple[int, str] | None:
    """The number of lines above the header, and the delimiter."""
    for above, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        delimiter = max(_DELIMITERS, key=line.count)
        cells = [cell.strip(' "') for cell in line.split(delimiter)]
        names = dict.fromkeys(step_records.column_name(cell) for cell in cells)
        known = step_records.is_row(names) or any(header <= names.keys() for header in _OTHER_HEADERS)
        if known and len(cells) > 1 and all(_LOOKS_LIKE_A_NAME.fullmatch(cell) for cell in cells):
            return above, delimiter
    return None


def _csv_rows(source: Source) -> Iterator[Row]:
    above, delimiter = _find_header(source.head) or (0, ",")
    source.stray_lines += [
        number
        for number, line in enumerate(islice(source.lines(), above), 1)
        if line.strip(f"{delimiter} \n")
    ]
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    reader = csv.reader(
        islice(source.lines(), above, None), delimiter=delimiter, skipinitialspace=delimiter != "\t"
    )
    try:
        header = [step_records.column_name(cell) for cell in next(reader, [])]
        line, short = above + reader.line_num + 1, ""
        for cells in reader:
            place, line = f"line {line}", above + reader.line_num + 1
            if any(cells[len(header) :]):
                cause = f"{len(cells)} cells under {len(header)} columns; quote cells that hold {delimiter!r}"
                raise source.error(cause, place)
            is_header = [step_records.column_name(cell[:60]) for cell in cells] == header
            if "".join(cells).strip("-: ") and not is_header:
                yield Row(dict(zip(header, chain(cells, repeat("")), strict=False)), place)
                short = place if len(cells) < len(header) else ""
        if short:
            source.warnings.append(f"{short}: the last row lacks cells, and may be cut off")
    except csv.Error as error:
        raise source.error(f"invalid table ({error})", f"line {above + reader.line_num}") from None


def _parquet_rows(source: Source) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    number = size = 0
    try:
        table = pyarrow.parquet.ParquetFile(io.BytesIO(b"".join(source.chunks())))
        groups = range(table.metadata.num_row_groups)
        source.limits.check_size(sum(table.metadata.row_group(group).total_byte_size for group in groups))
        for batch in table.iter_batches(batch_size=64):
            size += batch.nbytes
            source.limits.check_size(size)
            for record in batch.to_pylist():
                number += 1
                yield Row(_plain(record), f"row {number}")
    except (pyarrow.ArrowException, OSError) as error:
        raise source.error(f"the Parquet file is damaged or cut off ({error})") from None


def _plain(value: Json) -> Json:
    """Parquet gives each struct the keys of all the others, and has types that JSON lacks."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return "[file]"
    return value if value is None or isinstance(value, str | int | float) else str(value)
