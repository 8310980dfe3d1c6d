"""The corpus's runs with their outcomes, split by task, for the memory and foresight benchmarks."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from trajdebug.ingest import Run, read_runs


class Labelled(NamedTuple):
    task: str
    run: Run


def _number(task: str) -> int:
    return int(hashlib.sha256(task.encode()).hexdigest(), 16)


def is_reserved(task: str) -> bool:
    """A third of the tasks was not looked at during development."""
    return _number(task) % 3 == 0


def labelled_runs(corpus: Path, sources: str) -> list[Labelled]:
    lines = map(json.loads, (corpus / "labels.jsonl").read_text(encoding="utf-8").splitlines())
    runs = []
    for label in lines:
        if label["source"].startswith(sources):
            run = read_runs(corpus / label["file"])[0]
            run.outcome = label["outcome"]
            runs.append(Labelled(label["task"], run))
    return runs


def splits(runs: list[Labelled], part: str, folds: int) -> Iterator[tuple[list[Labelled], list[Labelled]]]:
    """Yield (stored, unseen), which share no task."""
    development = [run for run in runs if not is_reserved(run.task)]
    if part == "reserved":
        yield development, [run for run in runs if is_reserved(run.task)]
        return
    pool = development if part == "development" else runs
    for fold in range(folds):
        unseen = [run for run in pool if _number(run.task) // 3 % folds == fold]
        yield [run for run in pool if _number(run.task) // 3 % folds != fold], unseen


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"
