"""Resolves RUN as commands take it: a stored run's id, or a file with one run."""

from pathlib import Path

from trajdebug.config import load_config
from trajdebug.diagnosis.pipeline import diagnose
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run, TrajdebugError, read_runs
from trajdebug.store import Store, endings
from trajdebug.store.sessions import Sessions
from trajdebug.text import count


def find_run(reference: str, store: Store) -> Run:
    if not Path(reference).exists():
        if not reference.isalnum():
            raise TrajdebugError(f"{reference}: no such file")
        return store.run(reference)
    runs = read_runs(reference)
    if len(runs) != 1:
        raise TrajdebugError(
            f"{reference}: holds {count(len(runs), 'run')}; analyze it, "
            "then give one id from `trajdebug runs`"
        )
    if store.path.exists():
        with store.transaction() as db:
            runs[0].id = Sessions(db).id_for(runs[0])
            if told := endings.read(db, runs[0].id):
                told.ending.put_on(runs[0])
    return runs[0]


def find_diagnosis(run: Run, store: Store) -> Diagnosis:
    """The stored diagnosis of a run, else a fresh one from the rules, which is not stored."""
    stored = store.diagnosis(run.id) if store.path.exists() and store.diagnoses(run.id) else None
    # A session's file may be longer or shorter than the copy that is stored.
    if stored and stored.steps == len(run.steps):
        return stored
    return diagnose(run, config=load_config())
