"""Prints lessons drawn at random from the corpus's development tasks, to be read and judged.

python -m benchmarks.lesson_sample CORPUS [--seed N]
"""

import argparse
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.inputs.labelled import labelled_runs
from trajdebug import Memory, Store, diagnose, export_lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        memory = Memory(Store(folder))
        for label, run in labelled_runs(args.corpus, ""):
            if label.part == "development":
                memory.store.add(run, diagnose(run))
        print(memory.counts())
        print(export_lessons(Random(args.seed).sample(memory.lessons(), 20)))


if __name__ == "__main__":
    main()
