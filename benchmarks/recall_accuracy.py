"""Whether recalled lessons concern the tool that then failed, and whether other tasks recall nothing.

    python -m benchmarks.recall_accuracy CORPUS [--part development|reserved|all]

`development` and `all` build the memory from half the tasks, ask from the other half, and swap. `reserved`
builds it from the development tasks and asks from the others. The query is the run's first user message.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs.labelled import labelled_runs, share, splits
from trajdebug import Memory, Run, Store, diagnose
from trajdebug.evaluation.labels import Example
from trajdebug.memory.situation import opening_of
from trajdebug.memory.snippets import make_snippet


def tools_that_failed(run: Run) -> dict[str, set[str]]:
    """Two readings of "the tool that then failed". Only the first is independent of our own diagnosis."""
    snippet = make_snippet(run, diagnose(run))
    return {
        "a tool that returned an error": {
            call.name for step in run.steps for call in step.calls if call.error
        },
        "the tool of the critical step": {snippet.tool} - {""} if snippet else set(),
    }


def measure(stored: list[Example], unseen: list[Example], coding: set[str], tally: Counter) -> None:
    with TemporaryDirectory() as folder:
        memory = Memory(Store(folder))
        for _, run in stored:
            memory.store.add(run, diagnose(run))
        commonest = sorted(memory.lessons(), key=lambda lesson: -len(lesson.runs))
        for _, run in unseen:
            recalled = memory.recall(run.task)
            tally.update(asked=1, answered=bool(recalled), lessons=len(recalled))
            for reading, tools in tools_that_failed(run).items():
                tally[reading] += bool(tools)
                for method, lessons in (("recall", recalled), ("commonest", commonest[:3])):
                    tally[reading, method, 3] += any(lesson.tool in tools for lesson in lessons)
                    tally[reading, method, 1] += any(lesson.tool in tools for lesson in lessons[:1])
        for task in coding:
            # The issue alone, too: the agent's long standing instructions would dilute any likeness.
            for form, text in (("whole", task), ("opening", opening_of(task))):
                tally.update({("coding", form): 1, ("silent", form): not memory.recall(text)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("development", "reserved", "all"), default="reserved")
    args = parser.parse_args()
    coding = {
        run.task for label, run in labelled_runs(args.corpus, "swe-") if args.part in ("all", label.part)
    }
    tally: Counter = Counter()
    for stored, unseen in splits(labelled_runs(args.corpus, "tau-"), args.part, 2):
        measure(stored, unseen, coding, tally)
    print(
        f"runs that recall something: {share(tally['answered'], tally['asked'])}; {tally['lessons']} lessons"
    )
    for reading in tools_that_failed(Run()):
        print(f"a lesson concerns {reading}:")
        for method in ("recall", "commonest"):
            first, among = (share(tally[reading, method, size], tally[reading]) for size in (1, 3))
            print(f"  {method}: first {first}, among three {among}")
    for form in ("whole", "opening"):
        print(f"coding tasks ({form}) with no recall: {share(tally['silent', form], tally['coding', form])}")


if __name__ == "__main__":
    main()
