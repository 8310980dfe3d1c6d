"""The corpus's runs with their outcomes, split by task, for the benchmarks of accuracy."""

from collections.abc import Iterator
from pathlib import Path

from trajdebug.evaluation.labels import Example, read_example, read_labels
from trajdebug.ingest import LogError


def labelled_runs(corpus: Path, sources: str) -> list[Example]:
    examples = []
    for label in read_labels(corpus):
        if isinstance(label, LogError):
            raise label
        if label.source.startswith(sources):
            examples.append(read_example(corpus, label))
            examples[-1].run.outcome = label.outcome
    return examples


def splits(examples: list[Example], part: str, folds: int) -> Iterator[tuple[list[Example], list[Example]]]:
    """Yield (stored, unseen), which share no task."""
    development = [example for example in examples if example.label.part == "development"]
    if part == "reserved":
        yield development, [example for example in examples if example.label.part == "reserved"]
        return
    pool = development if part == "development" else examples
    for fold in range(folds):
        unseen = [example for example in pool if example.label.task_hash // 3 % folds == fold]
        yield [example for example in pool if example.label.task_hash // 3 % folds != fold], unseen


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"
