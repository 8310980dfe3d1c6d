"""Times the comparison of a generated run with a damaged copy, after imports.

python -m benchmarks.compare_speed [STEPS ...]
"""

import sys
import time

from tests.workflows import damaged, make_run, workflow
from trajdebug import TrajdebugError
from trajdebug.compare import compare_runs


def seconds(steps: int, repeats: int) -> float:
    calls, _ = workflow(seed=1, size=steps)
    run, reference = make_run(*damaged(calls, 0.1, seed=1), file="generated"), make_run(*calls)
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        compare_runs(run, [reference])
        timings.append(time.perf_counter() - start)
    return min(timings)


def main() -> None:
    seconds(10, repeats=1)
    for steps in map(int, sys.argv[1:] or (30, 120, 500, 2000, 3000)):
        try:
            print(f"{steps:>5} steps: {seconds(steps, repeats=5 if steps <= 500 else 1):.3f} s")
        except TrajdebugError as refusal:
            print(f"{steps:>5} steps: refused: {refusal}")


if __name__ == "__main__":
    main()
