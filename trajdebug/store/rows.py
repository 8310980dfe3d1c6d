"""Runs and diagnoses as rows. Making a row needs no store, so a batch's workers do it."""

import sqlite3
import threading
from datetime import UTC, datetime
from typing import NamedTuple

import zstandard

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.store.connection import DamagedRecord
from trajdebug.text import one_line

LONGEST_TASK = 300


class _Codecs(threading.local):
    """Codecs are slow to make and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(data: bytes) -> bytes:
    return _codecs.compressor.compress(data)


def decompress(data: bytes) -> bytes:
    try:
        return _codecs.decompressor.decompress(data)
    except zstandard.ZstdError as error:
        raise DamagedRecord from error


def fold(text: str) -> bytes:
    """Text as a search compares it."""
    return text.casefold().encode("utf-8", "replace")


class RunRow(NamedTuple):
    id: str
    file: str
    format: str
    task: str
    outcome: str
    model: str | None
    steps: int
    calls: int
    task_id: str | None
    failure: str | None
    failure_summary: str | None
    record: bytes
    text: bytes

    @classmethod
    def of(cls, run: Run) -> "RunRow":
        fields = (text for number in range(len(run.steps) + 1) for _, text in run.fields(number))
        texts = dict.fromkeys([*fields, *(step.actor for step in run.steps)])
        return cls(
            id=run.id,
            file=run.file,
            format=run.format,
            task=one_line(run.task, LONGEST_TASK),
            outcome=run.outcome,
            model=run.model,
            steps=len(run.steps),
            calls=run.call_count,
            task_id=run.task_id,
            failure=run.failure.kind if run.failure else None,
            failure_summary=run.failure.summary if run.failure else None,
            record=pack_run(run),
            text=compress(b"\0".join(map(fold, texts))),
        )

    def insert(self, db: sqlite3.Connection) -> None:
        """A stored run is updated in place, since replacing its row would delete all that hangs on it."""
        db.execute(
            """INSERT INTO runs (id, file, format, task, outcome, model, steps, calls,
                task_id, failure, failure_summary, stored_at)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
            ON CONFLICT (id) DO UPDATE
            SET file = ?2, format = ?3, outcome = ?5, model = ?6, steps = ?7, calls = ?8,
                task_id = ?9, failure = ?10, failure_summary = ?11""",
            [*self[:-2], datetime.now(UTC).isoformat(timespec="seconds")],
        )
        db.execute("INSERT OR REPLACE INTO run_records VALUES (?, ?)", [self.id, self.record])
        db.execute("INSERT OR REPLACE INTO search_texts VALUES (?, ?)", [self.id, self.text])


def pack_run(run: Run) -> bytes:
    return compress(run.model_dump_json().encode())


def unpack_run(record: bytes) -> Run:
    return Run.model_validate_json(decompress(record))


def read_run(db: sqlite3.Connection, run_id: str) -> Run | None:
    typed = run_id.encode(errors="replace").decode()  # an id from a command line may not be valid text
    row = db.execute("SELECT record FROM run_records WHERE run = ?", [typed]).fetchone()
    return unpack_run(row[0]) if row else None


def not_stored(run_id: str) -> TrajdebugError:
    return TrajdebugError(f"{run_id}: no such run is stored")


class DiagnosisRow(NamedTuple):
    run: str
    engine: str
    recipe: str
    critical: int | None
    confidence: float | None
    basis: str | None
    summary: str | None
    record: str

    @classmethod
    def of(cls, diagnosis: Diagnosis, recipe: str = "") -> "DiagnosisRow":
        top = diagnosis.critical
        step, confidence, basis, summary = (
            (top.step, top.confidence, top.basis, top.summary) if top else (None, None, None, None)
        )
        record = diagnosis.model_dump_json()
        return cls(diagnosis.run, diagnosis.engine, recipe, step, confidence, basis, summary, record)

    def insert(self, db: sqlite3.Connection) -> bool:
        """Replace the same engine's earlier diagnosis. False if the run is not stored."""
        statement = """INSERT OR REPLACE INTO diagnoses SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
            WHERE EXISTS (SELECT 1 FROM runs WHERE id = ?1)"""
        return bool(db.execute(statement, self).rowcount)
