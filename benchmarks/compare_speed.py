"""Times the comparison of a generated run with a damaged copy, after imports.

python -m benchmarks.compare_speed [STEPS ...]
"""

import resource
import sys
import time

from tests.support.workflows import damaged, make_run, workflow
from trajdebug import TrajdebugError
from trajdebug.compare import compare_runs


def seconds(steps: int, repeats: int) -> tuple[float, float]:
    """The best time by the clock, and the CPU time of that try."""
    calls, _ = workflow(seed=1, size=steps)
    run, reference = make_run(*damaged(calls, 0.1, seed=1), file="generated"), make_run(*calls)
    timings = []
    for _ in range(repeats):
        start, cpu_start = time.perf_counter(), time.process_time()
        compare_runs(run, [reference])
        timings.append((time.perf_counter() - start, time.process_time() - cpu_start))
    return min(timings)


def main() -> None:
    seconds(10, repeats=1)
    for steps in map(int, sys.argv[1:] or (30, 120, 500, 2490, 3000)):
        try:
            clock, cpu = seconds(steps, repeats=5 if steps <= 500 else 1)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
            print(f"{steps:>5} steps: {clock:.3f} s ({cpu:.3f} s of CPU), peak memory {peak:.0f} MB")
        except TrajdebugError as refusal:
            print(f"{steps:>5} steps: refused: {refusal}")


if __name__ == "__main__":
    main()
