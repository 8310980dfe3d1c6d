"""CPU time of the state features as runs get longer: python -m benchmarks.state_speed"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.state_accuracy import warehouse
from trajdebug import Recorder, Run
from trajdebug.analysis.context import Context
from trajdebug.analysis.cost import context_cost
from trajdebug.analysis.state.replay import state_after
from trajdebug.diagnosis.detectors import state
from trajdebug.ingest import read_runs

JOBS: dict[str, Callable[[Run], object]] = {
    "replay": lambda run: state_after(run, len(run.steps)),
    "detectors": lambda run: list(state.detect(Context(run))),
    "context cost": context_cost,
}


def shift(log: Path, steps: int) -> None:
    warehouse(log, 2, steps, "missed", steps // 2)


def one_account(log: Path, steps: int) -> None:
    """A hard case: every step is about the same thing, the state keeps growing, and many sums are wrong."""
    with Recorder(log, task="Keep the books.", initial_state={"accounts": {"acct_1": 0}, "slips": {}}) as out:
        total = 0
        for number in range(steps):
            total += number % 90 + 5 + (13 if number % 10 == 0 else 0)
            patch = {"accounts": {"acct_1": total}, "slips": {f"slip_{number}": "acct_1"}}
            seen = f"slip_{number} pays {number % 90 + 5} into acct_1."
            out.step(observation=seen, patch=patch, action="POST acct_1", result="Posted.")
        out.finish(passed=False)


def main() -> None:
    for write in (shift, one_account):
        for steps in (1000, 4000, 16000):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder, "run.jsonl"), steps)
                (run,) = read_runs(folder)
            times = []
            for name, job in JOBS.items():
                start = time.process_time()
                job(run)
                times.append(f"{name} {time.process_time() - start:.3f} s")
            print(f"{write.__name__}, {len(run.steps):,} steps: {', '.join(times)}")


if __name__ == "__main__":
    main()
