"""Counts the real runs on which each detector fires: python -m benchmarks.detector_counts PATH...

A PATH is a log, a folder of logs, a job, or a folder with a labels.jsonl. Each run is diagnosed without its
outcome. A detector that never fires, or lasts as often in passing runs as in failed ones, earns no place.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from trajdebug import Run, diagnose, read_runs
from trajdebug.diagnosis.detectors import reported_names
from trajdebug.evaluation.labels import Label, read_example, read_labels

OUTCOMES = ("failed", "passed", "unknown")


def runs_in(path: Path) -> Iterator[Run]:
    if not (path / "labels.jsonl").is_file():
        yield from read_runs(path)
        return
    for label in read_labels(path):
        if isinstance(label, Label):
            yield read_example(path, label).run.model_copy(update={"outcome": label.outcome})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    runs = {run.id: run for path in parser.parse_args().paths for run in runs_in(path)}
    fires: Counter[tuple[str, str]] = Counter()
    lasts: Counter[tuple[str, str]] = Counter()
    for run in runs.values():
        errors = diagnose(run.model_copy(update={"outcome": "unknown", "failure": None})).instances
        fires.update({(t.detector, run.outcome) for error in errors for t in error.triggers})
        lasts.update(
            {(t.detector, run.outcome) for error in errors if error.survives for t in error.triggers}
        )
    totals = Counter(run.outcome for run in runs.values())
    print("Runs in which it fires (and in which its error reaches the outcome)")
    print(f"{'':28}" + "".join(f"{f'{totals[outcome]} {outcome}':>14}" for outcome in OUTCOMES))
    for name in reported_names():
        cells = (f"{fires[name, outcome]} ({lasts[name, outcome]})" for outcome in OUTCOMES)
        print(f"{name:28}" + "".join(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()
