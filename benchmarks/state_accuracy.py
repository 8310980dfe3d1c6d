"""Scores the diagnosis on generated runs with one injected fault: python -m benchmarks.state_accuracy"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

from benchmarks.inputs import hotel_desk, merge_queue
from samples.warehouse.agents import Script
from samples.warehouse.faults import FAULTS
from samples.warehouse.loop import Shift
from samples.warehouse.world import Warehouse
from trajdebug import Run, diagnose
from trajdebug.ingest import read_runs

Generate = Callable[[Path, int, int, str | None, int], int | None]
"""Writes a run from (log, seed, steps, fault, earliest step), and returns the step of the fault."""


def warehouse(log: Path, seed: int, steps: int, fault: str | None, at: int) -> int | None:
    agent = Script(seed, fault=fault, at=at)
    Shift(Warehouse(seed, steps), agent).run(log, schema=seed % 2 == 0)
    return agent.fault_step


DOMAINS: dict[str, tuple[Generate, list[str]]] = {
    "warehouse": (warehouse, list(FAULTS)),
    "hotel": (hotel_desk.hotel, hotel_desk.FAULTS),
    "queue": (merge_queue.merge_queue, merge_queue.FAULTS),
}


def generate(domain: str, seed: int, fault: str | None, steps: range) -> tuple[Run, int | None]:
    random = Random(seed)
    length = random.choice(steps)
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "run.jsonl")
        step = DOMAINS[domain][0](log, seed, length, fault, random.randint(2, length * 4 // 5))
        return read_runs(log)[0], step


def failing_runs(domain: str, first_seed: int, steps: range) -> Iterator[tuple[int, str, Run, int]]:
    """Each fault in turn. A seed whose fault finds no opening, or heals by luck, is passed over."""
    seeds = count(first_seed)
    for fault in cycle(DOMAINS[domain][1]):
        for seed in seeds:
            run, step = generate(domain, seed, fault, steps)
            if step and run.outcome == "failed":
                yield seed, fault, run, step
                break


def score(domain: str, runs: int, first_seed: int, steps: range, *, verbose: bool) -> None:
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for seed, fault, run, step in islice(failing_runs(domain, first_seed, steps), runs):
        critical = diagnose(run).critical
        total[fault] += 1
        if critical and critical.step == step:
            right[fault] += 1
        elif verbose:
            print(f"seed {seed}, {fault} at {step}: blamed {critical and (critical.step, critical.summary)}")
    alarms = 0
    for seed in range(first_seed, first_seed + runs):
        run, _ = generate(domain, seed, None, steps)
        assert run.outcome == "passed", seed
        # A run that is known to have passed is never blamed, so the verdict is hidden.
        critical = diagnose(run.model_copy(update={"outcome": "unknown"})).critical
        if critical and critical.basis == "evidence":
            alarms += 1
            if verbose:
                print(f"seed {seed}, clean: blamed {critical.step}: {critical.summary}")
    print(f"{domain}: injected step first in {right.total()} of {runs}; {alarms} of {runs} clean runs blamed")
    print("  " + ", ".join(f"{fault} {right[fault]}/{total[fault]}" for fault in total))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domain", choices=DOMAINS, action="append")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument(
        "--first-seed", type=int, default=200_000, help="seeds under 10000 are for development"
    )
    parser.add_argument("--steps", type=int, nargs=2, default=(50, 500), metavar=("LEAST", "MOST"))
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    args = parser.parse_args()
    for domain in args.domain or DOMAINS:
        score(
            domain, args.runs, args.first_seed, range(args.steps[0], args.steps[1] + 1), verbose=args.verbose
        )


if __name__ == "__main__":
    main()
