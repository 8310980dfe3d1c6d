"""Choosing stored runs by tag, field and text, and listing them."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from trajdebug.diagnosis.records import Basis, Diagnosis, Grounds
from trajdebug.ingest import FailureKind, Outcome, Record
from trajdebug.store.rows import decompress, fold

# Diagnoses that were stored by 0.1.0 name no grounds.
_GROUNDS = """coalesce(json_extract(record, '$.ranking[0].grounds'), CASE WHEN critical IS NULL THEN NULL
    WHEN engine = 'model' THEN 'model' WHEN basis = 'evidence' THEN 'conflict' ELSE 'position' END)"""
_COLUMNS = ("outcome", "format", "model", "task_id", "failure")
_TERM = re.compile(r'["“]([^"“”]+)["”]|(\S+)')


@dataclass(frozen=True, kw_only=True)
class RunFilter:
    """Which runs to take. A run must meet every condition that is set."""

    search: str = ""
    """Words or "quoted phrases", each of which must occur in the run, its id, names, tags or summaries."""
    tags: Sequence[str] = ()
    outcome: str | None = None
    format: str | None = None
    model: str | None = None
    ids: Sequence[str] | None = None
    task_id: str | None = None
    failure: str | None = None
    """A kind of failure, such as ``tests`` or ``infrastructure``."""

    def with_tag(self, tag: str) -> "RunFilter":
        return replace(self, tags=[*as_tags(self.tags), tag])

    @property
    def takes_all(self) -> bool:
        fields = (_terms(self.search), as_tags(self.tags), *(getattr(self, name) for name in _COLUMNS))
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
    grounds: Grounds | None = None
    corrected: bool = False
    task_id: str | None = None
    failure: FailureKind | None = None
    failure_summary: str | None = None

    def answered_by(self, diagnosis: Diagnosis) -> "StoredRun":
        """The line with this diagnosis as its answer."""
        top = diagnosis.critical
        names = {"critical": "step"} | {name: name for name in ("confidence", "basis", "summary", "grounds")}
        answer = {column: getattr(top, field, None) for column, field in names.items()}
        answer |= {"engine": diagnosis.engine, "corrected": diagnosis.correction is not None}
        return self.model_copy(update=answer)


def matching_ids(db: sqlite3.Connection, where: RunFilter) -> list[str]:
    """Newest first."""
    conditions, values = ["true"], []
    for column in _COLUMNS:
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
        f"""SELECT id, (SELECT text FROM search_texts WHERE run = id), file, task_id, failure_summary,
        (SELECT group_concat(summary, ' ') FROM diagnoses WHERE run = id),
        (SELECT group_concat(tag, char(10)) FROM tags WHERE run = id) FROM runs {chosen}""",
        values,
    )
    return [row[0] for row in rows if _holds_all(terms, *row)]


def _terms(search: str) -> list[bytes]:
    return [fold(phrase or word) for phrase, word in _TERM.findall(search.replace("\0", " "))]


def _holds_all(terms: list[bytes], run_id: str, packed: bytes, *names: str | None) -> bool:
    """A plain scan finds any part of a word in any script, and keeps no index that could outlive a run."""
    heading, text = fold("\0".join(filter(None, [run_id, *names]))), decompress(packed)
    return all(term in heading or term in text for term in terms)


def describe(db: sqlite3.Connection, run_ids: Sequence[str]) -> list[StoredRun]:
    """Each run with its newest diagnosis. Of several, ``Store.runs`` puts in the one that stands."""
    cursor = db.execute(
        f"""SELECT id AS run, file, format, task, outcome, model, steps, stored_at,
            (SELECT json_group_array(tag) FROM tags WHERE run = id) AS tags,
            coalesce(json_extract(record, '$.failure.summary'), failure_summary) AS failure_summary,
            task_id, failure, engine, critical, confidence, basis, summary,
            {_GROUNDS} AS grounds
        FROM runs LEFT JOIN diagnoses ON diagnoses.rowid = (SELECT max(rowid) FROM diagnoses WHERE run = id)
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY number DESC""",
        [json.dumps(list(run_ids))],
    )
    columns = [column[0] for column in cursor.description]
    rows = (dict(zip(columns, row, strict=True)) for row in cursor)
    return [StoredRun.model_validate(row | {"tags": sorted(json.loads(row["tags"]))}) for row in rows]


def failure_kinds(db: sqlite3.Connection) -> list[str]:
    """The kinds of failure among the stored runs, commonest first."""
    query = "SELECT failure FROM runs WHERE failure NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
    return [kind for (kind,) in db.execute(query)]


def as_tags(tags: Sequence[str]) -> list[str]:
    """Tags without stray spaces or blanks. A lone string is one tag, not its letters."""
    names = (" ".join(tag.split()) for tag in ([tags] if isinstance(tags, str) else tags))
    return [name.encode("utf-8", "replace").decode() for name in names if name]


def add_tags(db: sqlite3.Connection, run_ids: Sequence[str], tags: Sequence[str]) -> None:
    pairs = [(tag, run_id) for tag in as_tags(tags) for run_id in run_ids]
    db.executemany("INSERT OR IGNORE INTO tags SELECT id, ? FROM runs WHERE id = ?", pairs)
