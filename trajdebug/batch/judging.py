"""A batch diagnosed with a model. All requests leave from one process, so caps hold for the whole job."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing

from trajdebug.batch.job import Batch
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import LogError, Run
from trajdebug.llm import ModelJob
from trajdebug.memory.summarising import catch_up
from trajdebug.store import Store


def judge_batch(batch: Batch, job: ModelJob, *, store: Store | None) -> Iterator[Diagnosis | LogError]:
    """Yield each model diagnosis once it is stored. A run that waits for batch replies yields nothing."""
    unread: deque[LogError] = deque()
    with closing(batch.runs(on_error=unread.append)) as runs:
        for result in job.diagnose(runs, passing=batch.passing):
            while unread:
                yield unread.popleft()
            if result.error:
                yield _failed(result.run, str(result.error))
            elif result.diagnosis:
                if store:
                    store.save_diagnosis(result.diagnosis)
                    catch_up(store, [result.run.id])
                yield result.diagnosis
    yield from unread


def _failed(run: Run, cause: str) -> LogError:
    return LogError(run.file, cause, f"run {run.id}")
