"""Whether recall finds the lessons of a run's own mistakes, and whether other tasks recall nothing.

    python -m benchmarks.recall_accuracy JOB OTHER_JOB

The memory is built from half of the job's tasks and asked from the other half, both ways. The query is the
run's task. The baseline always gives the three best lessons.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from trajdebug import Memory, Run, Store, import_logs
from trajdebug.memory.situation import opening_of


def halves(job: Store) -> Iterator[tuple[Memory, list[tuple[Run, set[str]]]]]:
    """A memory, and the runs that it has not seen, each with those of its lessons that are in it."""
    runs, parts = list(job.iter_runs()), Memory(job).contents().parts
    tasks = sorted({run.task_id or run.id for run in runs})
    for half in (set(tasks[::2]), set(tasks[1::2])):
        with TemporaryDirectory() as folder:
            memory = Memory(Store(folder))
            for run in (run for run in runs if (run.task_id or run.id) in half):
                memory.store.add(run, job.diagnosis(run.id))
            memory.add([])  # a write stores the summaries
            known = {lesson.id for lesson in memory.lessons()}
            unseen = [run for run in runs if (run.task_id or run.id) not in half]
            own = [{part.key for part in parts[run.id] if part.role == "grounds"} & known for run in unseen]
            yield memory, list(zip(unseen, own, strict=True))


def main() -> None:
    tally: Counter[str] = Counter()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        job, other = Store(first), Store(second)
        import_logs(sys.argv[1], store=job)
        import_logs(sys.argv[2], store=other)
        for memory, unseen in halves(job):
            for run, wanted in ((run, wanted) for run, wanted in unseen if wanted):
                tally["runs with a known mistake"] += 1
                for method, lessons in {
                    "recall": memory.recall(run.task),
                    "best": memory.lessons(limit=3),
                }.items():
                    tally[f"{method}: first"] += any(lesson.id in wanted for lesson in lessons[:1])
                    tally[f"{method}: among three"] += any(lesson.id in wanted for lesson in lessons)
            for run in other.iter_runs():
                tally["other tasks"] += 1
                tally["other tasks with no recall"] += not memory.recall(opening_of(run.task))
    print(*(f"{name}: {number}" for name, number in tally.items()), sep="\n")


if __name__ == "__main__":
    main()
