"""How often `check` is right about the calls of tasks that are not in its store.

    python -m benchmarks.foresight_accuracy CORPUS [--part development|reserved|all]

`development` and `all` hold out one of five folds of tasks at a time. `reserved` stores the development
tasks and forecasts the others. Each call is forecast from the steps before it.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.inputs.labelled import labelled_runs, share, splits
from trajdebug import Diagnosis, Forecast, Store
from trajdebug.evaluation.labels import Example
from trajdebug.foresight.actions import ActionModel
from trajdebug.foresight.checking import Rehearsal, run_before
from trajdebug.foresight.experience import Experience
from trajdebug.ingest import Call


class Result(NamedTuple):
    task: int
    call: Call
    forecast: Forecast
    just_failed: bool


def forecasts(stored: list[Example], unseen: list[Example]) -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        store = Store(folder)
        for _, run in stored:
            store.add(run, Diagnosis(run=run.id, file=run.file, outcome=run.outcome, steps=len(run.steps)))
        experience = Experience(store)
        for label, run in unseen:
            last_failed: dict[str, bool] = {}
            for step in run.steps:
                for call in step.calls:
                    rehearsal = Rehearsal(run_before(run, step.step), experience, ActionModel())
                    forecast = rehearsal.forecast(Call(name=call.name, arguments=call.arguments))
                    yield Result(label.task_hash, call, forecast, last_failed.get(call.name, False))
                    last_failed[call.name] = call.error


def report(results: list[Result]) -> None:
    failing = sum(result.call.error for result in results)
    print(
        f"{len({result.task for result in results})} tasks; calls that fail: {share(failing, len(results))}"
    )
    for name, warned in (
        ("check", [result for result in results if result.forecast.verdict == "fails"]),
        ("this tool just failed", [result for result in results if result.just_failed]),
    ):
        right = sum(result.call.error for result in warned)
        print(f"{name}: right {share(right, len(warned))}, catches {share(right, failing)}")
    cleared = [result for result in results if result.forecast.verdict == "works"]
    print(f"'should work': right {share(sum(not result.call.error for result in cleared), len(cleared))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("development", "reserved", "all"), default="reserved")
    parser.add_argument("--sources", default="tau-", help="the start of the folders' names")
    args = parser.parse_args()
    runs = labelled_runs(args.corpus, args.sources)
    report([result for stored, unseen in splits(runs, args.part, 5) for result in forecasts(stored, unseen)])


if __name__ == "__main__":
    main()
