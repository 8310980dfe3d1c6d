"""Reads the kept logs again with today's parsers and rules."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from trajdebug.batch.job import Batch
from trajdebug.ingest import LogError, LogFile
from trajdebug.store import Store, listing, originals
from trajdebug.store.originals import KeptLog

OUTDATED = "outdated"


@dataclass
class Rereading:
    runs: set[str] = field(default_factory=set)
    outdated: set[str] = field(default_factory=set)
    """Runs that now read differently, and so have a new id. They stay, for what people added to them."""
    errors: list[LogError] = field(default_factory=list)


def reread(store: Store, *, jobs: int = 1) -> Rereading:
    with store.transaction() as db:
        logs = originals.kept_logs(db)
    done = Rereading()
    for format in dict.fromkeys(log.format for log in logs):
        chosen = _contents(store, [log for log in logs if log.format == format])
        batch = Batch(chosen, store=store, format=format, force=True, jobs=jobs).finish()
        done.runs.update(batch.run_ids)
        done.errors += batch.summary.errors
    failed = {error.file for error in done.errors}
    _mark_outdated(store, [log for log in logs if log.name not in failed], done)
    return done


def _contents(store: Store, logs: list[KeptLog]) -> Iterator[LogFile]:
    for log in logs:
        with store.transaction() as db:
            data = b"".join(originals.parts(db, log.id))
        if data:
            yield LogFile.from_bytes(log.name, data)


def _mark_outdated(store: Store, logs: list[KeptLog], done: Rereading) -> None:
    with store.transaction(write=True) as db:
        for log in logs:
            runs = originals.runs_in(db, log.id)
            current = {position: run_id for position, run_id in runs if run_id in done.runs}
            for position, run_id in runs:
                if run_id not in done.runs:
                    originals.supersede(db, log.id, run_id, current.get(position))
                    done.outdated.add(run_id)
        listing.add_tags(db, sorted(done.outdated), [OUTDATED])
