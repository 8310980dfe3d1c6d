"""How well does the search by replay find a planted cause? python -m benchmarks.replay_search [FIRST_SEED]

The runs are generated, and a trial is a coin toss in this process. Seeds below 10,000 were used for tuning.
"""

import sys
from collections.abc import Callable, Sequence
from random import Random
from statistics import median

from tests.support.workflows import call, make_run, says
from trajdebug import Diagnosis, diagnose
from trajdebug.ingest import Run
from trajdebug.replay.experiment import Replay, Trial, experiment

RUNS = 200

Chance = Callable[[int, int, int], float]
AGENTS: dict[str, Chance] = {
    "80% before the cause, 10% after": lambda start, cause, _: 0.8 if start <= cause else 0.1,
    "60% before the cause, 20% after": lambda start, cause, _: 0.6 if start <= cause else 0.2,
    "No cause, always 10%": lambda *_: 0.1,
    "No cause, always 45%": lambda *_: 0.45,
    "No cause, always 80%": lambda *_: 0.8,
    "No cause, sliding from 80% to 10%": lambda start, _, steps: 0.8 - 0.7 * (start - 1) / steps,
}


def generated(seed: int) -> tuple[Run, int]:
    """A run and its cause, which reads like any other write. One call in ten fails, to no effect."""
    random = Random(seed)
    size = random.randint(20, 200)
    cause = random.randint(1, size - 1)
    steps = []
    for number in range(1, size):
        name = "update_record" if number == cause else random.choice(["get_record", "update_record"])
        fails = number != cause and random.random() < 0.1
        steps.append(call(name, "Error: timed out" if fails else "ok", fails, record_id=f"rec_{number}x"))
    return make_run(*steps, says("Done."), outcome="failed"), cause


def search(run: Run, diagnosis: Diagnosis, cause: int, chance: Chance, seed: object) -> Replay:
    random = Random(str(seed))

    def perform(trials: Sequence[Trial]) -> Sequence[Trial]:
        for trial in trials:
            trial.passed = random.random() < chance(trial.start, cause, len(run.steps))
        return trials

    return experiment(run, diagnosis, perform)


def main() -> None:
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    runs = [(*generated(seed), seed) for seed in range(first, first + RUNS)]
    diagnoses = [diagnose(run) for run, _, _ in runs]
    ranked = sum(found.critical.step == cause for found, (_, cause, _) in zip(diagnoses, runs, strict=True))
    print(f"{RUNS} generated runs; the ranking alone has the cause first in {ranked}.")
    for name, chance in AGENTS.items():
        results = [
            (search(run, found, cause, chance, (name, seed)), None if name.startswith("No") else cause)
            for found, (run, cause, seed) in zip(diagnoses, runs, strict=True)
        ]
        found = sum(replay.step is not None and replay.step == cause for replay, cause in results)
        unsure = sum(replay.step is None for replay, _ in results)
        trials = median(len(replay.trials) for replay, _ in results)
        print(
            f"{name}: found {found}, wrong {RUNS - found - unsure}, "
            f"inconclusive {unsure}; median {trials} trials"
        )


if __name__ == "__main__":
    main()
