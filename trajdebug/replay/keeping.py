"""Keeps a one-step replay with its run, and with the lessons that it tested."""

import json

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.memory.library import Memory
from trajdebug.memory.records import Replayed
from trajdebug.replay.step import StepReplay
from trajdebug.store import Store, replays


def keep_step_replay(replay: StepReplay, run: Run, diagnosis: Diagnosis, store: Store) -> None:
    """It takes the place of an earlier one with the same step, model and arms."""
    if not store.diagnoses(run.id):
        store.add(run, diagnosis)
    key = json.dumps([replay.step, replay.model, *(arm.name for arm in replay.arms)])
    replays.save_result(store, run.id, "step", key, replay.model_dump_json())
    control = replay.arms[0].repeats
    for arm in replay.arms:
        summary = (
            f"Replayed by {replay.model}, the mistake came back in {arm.repeats.hits} of {arm.repeats.of} "
            f"replies with this lesson, and in {control.hits} of {control.of} without."
        )
        for lesson in arm.lessons if arm.repeats.of and control.of else ():
            Memory(store).record_replay(lesson, Replayed(effect=arm.effect or "unclear", summary=summary))


def step_replays(run_id: str, store: Store) -> list[StepReplay]:
    """The latest first."""
    return [StepReplay.model_validate_json(record) for _, record in replays.results(store, run_id, "step")]
