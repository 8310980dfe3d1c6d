"""Times ``analyze`` on made-up Harbor jobs of growing size, to show that the time a trial stays level.

Each task has four tries, of which the last passes, so that every failed trial is paired.
"""

import tempfile
import time
from pathlib import Path

from tests.support.jobs import atif, trial
from trajdebug import Store, import_logs

_STEPS = 20


def seconds_for(trials: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder, "job")
        for number in range(trials):
            log = atif(*(f"cp part-{step}.csv /app/out-{number}.csv" for step in range(_STEPS)))
            trial(job, f"report-task-{number // 4}__{number % 4}", reward=float(number % 4 == 3), log=log)
        start = time.process_time()
        batch = import_logs(job, store=Store(folder))
        assert len(set(batch.run_ids)) == trials
        return time.process_time() - start


if __name__ == "__main__":
    seconds_for(4)
    for size in (100, 300, 1000):
        seconds = seconds_for(size)
        print(f"{size:>5} trials  {seconds:6.1f} s of CPU  {seconds / size * 1000:5.1f} ms a trial")
