"""Choosing stored runs by tag, field and text, and listing them."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from trajdebug.diagnosis.records import Basis, Diagnosis
from trajdebug.ingest import Outcome, Record
from trajdebug.store.rows import decompress, fold

_TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')


@dataclass(frozen=True, kw_only=True)
class RunFilter:
    """Which runs to take. A run must meet every condition that is set."""

    search: str = ""
    """Words or "quoted phrases", each of which must occur in the run, its id, file name or summary."""
    tags: Sequence[str] = ()
    outcome: str | None = None
    format: str | None = None
    model: str | None = None
    ids: Sequence[str] | None = None

    def with_tag(self, tag: str) -> "RunFilter":
        return replace(self, tags=[*as_tags(self.tags), tag])

    @property
    def takes_all(self) -> bool:
        fields = (_terms(self.search), as_tags(self.tags), self.outcome, self.format, self.model)
        return self.ids is None and not any(fields)


class StoredRun(Record):
    """A line of the list of runs."""

    run: str
    file: str
    format: str
    task: str
    outcome: Outcome
    model: str | None = None
    steps: int
    stored_at: str
    tags: list[str]
    engine: str | None = None
    critical: int | None = None
    confidence: float | None = None
    basis: Basis | None = None
    summary: str | None = None
    corrected: bool = False

    def answered_by(self, diagnosis: Diagnosis) -> "StoredRun":
        """The line with this diagnosis as its answer."""
        top = diagnosis.critical
        names = {"critical": "step", "confidence": "confidence", "basis": "basis", "summary": "summary"}
        answer = {column: getattr(top, field, None) for column, field in names.items()}
        answer |= {"engine": diagnosis.engine, "corrected": diagnosis.correction is not None}
        return self.model_copy(update=answer)


def matching_ids(db: sqlite3.Connection, where: RunFilter) -> list[str]:
    """Newest first."""
    conditions, values = ["true"], []
    for column in ("outcome", "format", "model"):
        if value := getattr(where, column):
            conditions.append(f"{column} = ?")
            values.append(value)
    for tag in as_tags(where.tags):
        conditions.append("id IN (SELECT run FROM tags WHERE tag = ?)")
        values.append(tag)
    if where.ids is not None:
        conditions.append("id IN (SELECT value FROM json_each(?))")
        values.append(json.dumps(list(where.ids)))
    chosen = f"WHERE {' AND '.join(conditions)} ORDER BY number DESC"
    if not (terms := _terms(where.search)):
        return [run_id for (run_id,) in db.execute(f"SELECT id FROM runs {chosen}", values)]
    rows = db.execute(
        f"""SELECT id, file, (SELECT group_concat(summary, ' ') FROM diagnoses WHERE run = id),
        (SELECT text FROM search_texts WHERE run = id) FROM runs {chosen}""",
        values,
    )
    return [row[0] for row in rows if _holds_all(terms, *row)]


def _terms(search: str) -> list[bytes]:
    return [fold(phrase or word) for phrase, word in _TERM.findall(search.replace("\0", " "))]


def _holds_all(terms: list[bytes], run_id: str, file: str, summary: str | None, packed: bytes) -> bool:
    """A plain scan finds any part of a word in any script, and keeps no index that could outlive a run."""
    heading, text = fold(f"{run_id}\0{file}\0{summary or ''}"), decompress(packed)
    return all(term in heading or term in text for term in terms)


def describe(db: sqlite3.Connection, run_ids: Sequence[str]) -> list[StoredRun]:
    """Each run with its newest diagnosis. Of several, ``Store.runs`` puts in the one that stands."""
    cursor = db.execute(
        """SELECT id AS run, file, format, task, outcome, model, steps, stored_at,
            (SELECT json_group_array(tag) FROM tags WHERE run = id) AS tags,
            engine, critical, confidence, basis, summary
        FROM runs LEFT JOIN diagnoses ON diagnoses.rowid = (SELECT max(rowid) FROM diagnoses WHERE run = id)
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number DESC""",
        [json.dumps(list(run_ids))],
    )
    columns = [column[0] for column in cursor.description]
    rows = (dict(zip(columns, row, strict=True)) for row in cursor)
    return [StoredRun.model_validate(row | {"tags": sorted(json.loads(row["tags"]))}) for row in rows]


def as_tags(tags: Sequence[str]) -> list[str]:
    """Tags without stray spaces or blanks. A lone string is one tag, not its letters."""
    names = (" ".join(tag.split()) for tag in ([tags] if isinstance(tags, str) else tags))
    return [name.encode("utf-8", "replace").decode() for name in names if name]


def add_tags(db: sqlite3.Connection, run_ids: Sequence[str], tags: Sequence[str]) -> None:
    pairs = [(tag, run_id) for tag in as_tags(tags) for run_id in run_ids]
    db.executemany("INSERT OR IGNORE INTO tags SELECT id, ? FROM runs WHERE id = ?", pairs)
