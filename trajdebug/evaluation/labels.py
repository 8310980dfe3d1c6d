"""Reads a folder of labelled runs."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, ValidationError

from trajdebug.ingest import LogError, Outcome, Record, Results, Run, Step, decode_text, read_runs
from trajdebug.text import count
from trajdebug.text.validation import first_fault

PARTS = ("development", "reserved")


class Label(Record):
    """One line of ``labels.jsonl``. Other keys are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: str
    source: str = "runs"
    task: str | None = None
    """Runs of one task always share a fold."""
    outcome: Outcome = "failed"
    message: int | None = None
    step: int | None = None
    """For formats that have no list of messages."""

    @property
    def names_step(self) -> bool:
        return self.message is not None or self.step is not None

    @property
    def task_hash(self) -> int:
        return int(hashlib.sha256((self.task or self.file).encode()).hexdigest(), 16)

    @property
    def part(self) -> str:
        """A third of all tasks is reserved: nobody tuning a detector or a prompt may read them."""
        return "development" if self.task_hash % 3 else "reserved"


class Example(NamedTuple):
    label: Label
    run: Run
    """With its outcome hidden, and its failure too unless a table of results was given."""

    def is_exact(self, step: Step) -> bool:
        label = self.label
        return step.step == label.step if label.message is None else step.message == label.message

    @property
    def target(self) -> Step | None:
        """The step that holds the labelled message, as its opening or as the result of one of its calls."""
        if not self.label.names_step:
            return None
        holders = (
            step
            for step in self.run.steps
            if self.label.message is not None
            and any(c.result_message == self.label.message for c in step.calls)
        )
        return next(filter(self.is_exact, self.run.steps), None) or next(holders, None)


def read_labels(folder: Path) -> Iterator[Label | LogError]:
    file = folder / "labels.jsonl"
    if not file.is_file():
        raise LogError(str(file), "no such file; eval needs a folder of runs with their labels")
    for number, line in enumerate(decode_text(file.read_bytes(), str(file)).split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield Label.model_validate_json(line)
        except ValidationError as invalid:
            yield LogError(str(file), first_fault(invalid), f"line {number}")


def read_example(folder: Path, label: Label, results: Results | None = None) -> Example:
    path = folder / label.file.replace("\\", "/")
    runs = read_runs(path)
    if len(runs) != 1:
        raise LogError(str(path), f"holds {count(len(runs), 'run')}; a labelled file must hold one")
    ending = results.about(runs[0]) if results else None
    shown = {"outcome": "unknown", "failure": ending.failure if ending else None}
    return Example(label, runs[0].model_copy(update=shown))
