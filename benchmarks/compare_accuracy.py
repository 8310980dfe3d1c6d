"""How well distance to passing runs tells failed from passed, and whether the divergence is the wrong write.

    python -m benchmarks.compare_accuracy CORPUS [--source tau-airline] [--part development]

Each run is compared with the other passing runs of its task.
"""

import argparse
import json
from collections import Counter, defaultdict
from math import sqrt
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from trajdebug.compare import compare_runs
from trajdebug.compare.arguments import words
from trajdebug.evaluation.labels import PARTS, Label
from trajdebug.ingest import Run, read_runs

METHODS = ("distance", "without structure", "text similarity")


class Result(NamedTuple):
    part: str
    failed: bool
    scores: tuple[float, ...]
    named_wrong_write: bool | None


def text_distance(first: Run, second: Run) -> float:
    """One minus the cosine of the two runs' word counts."""
    ours, theirs = (
        Counter(word for step in run.steps for _, text in step.fields() for word in words(text))
        for run in (first, second)
    )
    norms = sqrt(sum(n * n for n in ours.values()) * sum(n * n for n in theirs.values()))
    return 1 - sum(n * theirs[word] for word, n in ours.items()) / norms


def measure(corpus: Path, source: str, parts: tuple[str, ...]) -> list[Result]:
    tasks = defaultdict(list)
    for line in (corpus / "labels.jsonl").read_text().splitlines():
        label = json.loads(line)
        part = Label.model_validate(label).part
        if label["source"] == source and part in parts:
            tasks[part, label["task"]].append((label, read_runs(corpus / label["file"])[0]))
    results = []
    for (part, _), tries in tasks.items():
        for label, run in tries:
            passing = [other for its, other in tries if its is not label and its["outcome"] == "passed"]
            if not passing:
                continue
            comparison = compare_runs(run, passing)
            scores = (
                comparison.distance,
                compare_runs(run, passing, structure=False).distance,
                min(text_distance(run, other) for other in passing),
            )
            named = comparison.divergence and comparison.divergence.message
            hit = None if label["wrong_write"] is None else named == label["wrong_write"]
            results.append(Result(part, label["outcome"] == "failed", scores, hit))
    return results


def auroc(results: list[Result], method: int) -> float:
    failed, passed = ([r.scores[method] for r in results if r.failed == side] for side in (True, False))
    return mean((high > low) + (high == low) / 2 for high in failed for low in passed)


def report(name: str, results: list[Result]) -> None:
    failed = sum(result.failed for result in results)
    hits = [result.named_wrong_write for result in results if result.named_wrong_write is not None]
    print(f"{name}: {failed} failed, {len(results) - failed} passed")
    if 0 < failed < len(results):
        for method, title in enumerate(METHODS):
            print(f"  AUROC, {title}: {auroc(results, method):.3f}")
    print(f"  divergence is the wrong write: {sum(hits)} of {len(hits)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--source", default="tau-airline")
    parser.add_argument("--part", choices=PARTS)
    args = parser.parse_args()
    parts = (args.part,) if args.part else PARTS
    results = measure(args.corpus, args.source, parts)
    for part in parts:
        report(part, [result for result in results if result.part == part])
    if not args.part:
        report("all", results)


if __name__ == "__main__":
    main()
