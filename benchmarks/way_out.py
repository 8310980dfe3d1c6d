"""Searches for a way out of seeded broken warehouse states, and carries each one out in the example.

python -m benchmarks.way_out [--first-seed 5000] [--states 100]
"""

import argparse
import os
import time
from collections.abc import Iterator
from itertools import count, islice
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from samples.warehouse.agents import Script
from samples.warehouse.faults import FAULTS
from samples.warehouse.loop import Shift
from samples.warehouse.world import ACTIONS_FILE, Warehouse
from trajdebug.foresight.actions import ActionModel, load_actions
from trajdebug.foresight.conditions import Condition
from trajdebug.foresight.learning import learn_actions
from trajdebug.ingest import read_runs
from trajdebug.repair.search import find_way_out


def after_failed_shifts(first_seed: int) -> Iterator[Warehouse]:
    """The warehouse as a shift with one fatal fault left it."""
    for seed in count(first_seed):
        random = Random(seed)
        world = Warehouse(seed, random.randint(50, 120))
        Shift(world, Script(seed, fault=random.choice(sorted(FAULTS)), at=random.randint(5, 35))).run(
            os.devnull
        )
        if world.unfinished():
            yield world


def after_neglect(first_seed: int) -> Iterator[Warehouse]:
    """The warehouse after a whole shift in which nobody worked: longer ways, with a wide choice of calls."""
    for seed in count(first_seed):
        world = Warehouse(seed, Random(seed).randint(30, 90))
        while world.clock < world.closing_time:
            world.tick()
        yield world


def learned_model(goal: list[Condition], shifts: int = 10) -> ActionModel:
    """The actions as learned from the logs of a few sound shifts."""
    with TemporaryDirectory() as folder:
        for seed in range(shifts):
            Shift(Warehouse(seed), Script(seed)).run(f"{folder}/{seed}.jsonl")
        return ActionModel(actions=learn_actions(read_runs(folder)).actions, goal=goal)


def measure(title: str, model: ActionModel, worlds: Iterator[Warehouse], states: int) -> None:
    lengths, timings, reached = [], [], 0
    for world in islice(worlds, states):
        start = time.process_time()
        calls = find_way_out(model, world.snapshot()).calls
        timings.append(time.process_time() - start)
        if calls is not None:
            lengths.append(len(calls))
            refused = [call for call in calls if world.execute(call.name, call.arguments).error]
            reached += not refused and not world.unfinished()
    print(f"{title}: {len(lengths)} of {states} got a way out, and {reached} of those reached the goal")
    print(f"  calls: median {median(lengths or [0]):g}, most {max(lengths, default=0)}")
    print(f"  CPU seconds: median {median(timings):.3f}, most {max(timings):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--states", type=int, default=100)
    args = parser.parse_args()
    declared = load_actions(ACTIONS_FILE)
    for name, model in (("Declared", declared), ("Learned", learned_model(declared.goal))):
        measure(f"{name}, after a fatal fault", model, after_failed_shifts(args.first_seed), args.states)
        measure(f"{name}, after a neglected shift", model, after_neglect(args.first_seed), args.states)


if __name__ == "__main__":
    main()
