"""Times recall among generated lessons, from opening the store to the chosen lessons.

python -m benchmarks.recall_speed [LESSONS]
"""

import sys
import time
from itertools import accumulate
from random import Random
from statistics import median, quantiles
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from trajdebug import Lesson, Memory, Store

VOCABULARY = 5000


class Writer:
    """Writes with words as unevenly used as in real text, so that some are in nearly every lesson."""

    def __init__(self) -> None:
        self.random = Random(0)
        self._words = ["".join(self.random.choices(ascii_lowercase, k=7)) for _ in range(VOCABULARY)]
        self._weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(self, words: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=words))

    def lesson(self, number: int) -> Lesson:
        wording = {"applies_when": self.text(14), "mistake": self.text(14), "advice": self.text(20)}
        return Lesson(id=f"lesson-{number}", requests=[self.text(12) for _ in range(3)], **wording)


def main() -> None:
    writer = Writer()
    lessons = [writer.lesson(number) for number in range(int(sys.argv[1]) if sys.argv[1:] else 10_000)]
    with TemporaryDirectory() as folder:
        memory = Memory(Store(folder))
        memory.add(lessons)
        print(f"{sum(memory.counts().values()):,} lessons")
        for extra in (4, 40, 400):
            timings, found = [], 0
            for lesson in writer.random.sample(lessons, 20):
                task = f"{lesson.requests[0]} {writer.text(extra)}"
                start = time.process_time()
                recalled = memory.recall(task)
                timings.append((time.process_time() - start) * 1000)
                found += lesson.id in {other.id for other in recalled}
            print(
                f"tasks of {12 + extra} words: median {median(timings):.0f} ms of CPU, 95th percentile "
                f"{quantiles(timings, n=20)[-1]:.0f} ms; the planted lesson came back for {found} of 20"
            )


if __name__ == "__main__":
    main()
