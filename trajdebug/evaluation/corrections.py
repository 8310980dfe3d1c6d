"""Exports corrected runs as labelled data, in the form that ``trajdebug eval`` reads."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from trajdebug.diagnosis.records import Correction
from trajdebug.ingest import Run, TrajdebugError, dump_run
from trajdebug.store import RunFilter, Store

_SOURCE = "corrections"
_LABELS = "labels.jsonl"


def export_corrections(store: Store, folder: str | Path) -> int:
    """Write each corrected run and a ``labels.jsonl`` into a folder. Returns the number of runs."""
    folder = Path(folder)
    if not store.corrected_ids():
        raise TrajdebugError("no run has been corrected yet; mark a step on the Timeline page")
    if (folder / _LABELS).exists() and not (folder / _SOURCE).is_dir():
        raise TrajdebugError(f"{folder / _LABELS}: holds other labels; choose another folder")
    (folder / _SOURCE).mkdir(parents=True, exist_ok=True)
    written = [(folder / name).write_text(text, encoding="utf-8") for name, text in _files(store)]
    return len(written) - 1


def labelled_archive(store: Store) -> bytes:
    """The same folder as a zip file."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in _files(store):
            archive.writestr(name, text)
    return content.getvalue()


def _files(store: Store) -> Iterator[tuple[str, str]]:
    """A file a run, since its log may hold many. As in any test set, only the label tells the outcome."""
    labels = []
    for run in store.iter_runs(RunFilter(ids=store.corrected_ids())):
        name = f"{_SOURCE}/{run.id}.json"
        labels.append({"file": name, **_label(run, store.diagnosis(run.id).correction or Correction())})
        yield name, dump_run(run.model_copy(update={"outcome": "unknown", "failure": None})) + "\n"
    yield _LABELS, "".join(json.dumps(label) + "\n" for label in labels)


def _label(run: Run, correction: Correction) -> dict[str, object]:
    step = correction.critical
    return {
        "source": _SOURCE,
        "task": hashlib.sha256(run.task.encode()).hexdigest()[:10],
        "outcome": "failed" if step else run.outcome,
        "message": run.step(step).message if step else None,
        "step": step,
        "reason": correction.note or None,
        "wrong_write": None,
        "not_errors": sorted(correction.dismissed),
        "dismissed_errors": [error.model_dump() for error in correction.dismissed_errors],
    }
