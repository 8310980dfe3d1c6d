import json
import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples.warehouse.agents import Script
from samples.warehouse.faults import FAULTS
from samples.warehouse.loop import Shift, merge
from samples.warehouse.world import Warehouse
from tests.state.building import episode, read, turn
from trajdebug import TrajdebugError, diagnose
from trajdebug.analysis.cost import context_cost
from trajdebug.analysis.state.replay import replay
from trajdebug.ingest import dump_run, merge_patch, read_runs
from trajdebug.state.history import disagreements, entries, key_history

KEYS = st.sampled_from(["a", "b", "c.d", "item_1", "best", ""])
SCALARS = (
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["x", "item_1", "", "3 kg", 1.5, 10**40])
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=6
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=3)
QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def spelled(state):
    """Text tells true from 1, which equality does not."""
    return json.dumps(state, sort_keys=True)


def replayed(run):
    return [spelled(state) for _, state in replay(run)]


@QUICK
@given(OBJECTS, st.lists(st.tuples(OBJECTS, st.booleans()), min_size=1, max_size=6))
def test_replay_equals_a_runtimes_own_merge(initial, patches):
    state, expected = initial, []
    for patch, rejected in patches:
        state = state if rejected else merge(state, patch)
        expected.append(spelled(state))
    turns = [
        turn("item_1 is now 2", patch, "DO item_1 x", validation_error="bad" * no) for patch, no in patches
    ]
    run = episode(initial, *turns)
    assert replayed(run) == replayed(read(dump_run(run))) == expected
    assert diagnose(run).warnings == []


@QUICK
@given(st.lists(OBJECTS, min_size=2, max_size=6))
def test_replay_equals_the_recorded_states(states):
    pairs = list(pairwise(states))
    run = episode(states[0], *(turn(patch=merge_patch(old, new), state_after=new) for old, new in pairs))
    assert replayed(run) == [spelled(state) for state in states[1:]]
    assert list(disagreements(run)) == []
    assert diagnose(run).warnings == []
    assert len(context_cost(run).prompts) == len(pairs)


@pytest.mark.parametrize("fault", FAULTS)
def test_replay_equals_the_warehouse_runtime(fault, tmp_path):
    seed = list(FAULTS).index(fault)
    shift, expected = Shift(Warehouse(seed, 80), Script(seed, fault=fault, at=10, slips=0.3)), []
    with shift.recorder(tmp_path / "run.jsonl") as log:
        while not shift.over:
            shift.step(log)
            expected.append(spelled(shift.state))
    assert replayed(read_runs(tmp_path / "run.jsonl")[0]) == expected


def test_a_run_keeps_changes_and_not_states():
    big = {f"key_{number}": "v" * 50 for number in range(500)}
    states = [big | {"seen": list(range(length))} for length in range(1, 101)]
    run = episode(big, *(turn(state_after=state) for state in states))
    assert len(dump_run(run)) < 4 * len(json.dumps(big))
    tracemalloc.start()
    assert sum(len(state["seen"]) for _, state in replay(run)) == 5050
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


def test_a_keys_history_says_who_wrote_read_and_deleted_it():
    run = episode(
        {"bays": {}, "bays_2": 0},
        turn(patch={"bays": {"bay_1": "van_7"}, "bays_2": 1}),
        turn(patch={"bays": {"bay_1": "van_8"}}, validation_error="bad"),
        turn(patch={"bays": {"bay_1": None}}, action="SEND van_7", actor="driver"),
    )
    assert [(entry.step, entry.actor, entry.verb) for entry in key_history(run, "bays")] == [
        (1, "agent", "wrote"),
        (2, "agent", "rolled back"),
        (3, "driver", "read"),
        (3, "driver", "deleted"),
    ]
    with pytest.raises(TrajdebugError, match="top-level keys are: bays, bays_2"):
        key_history(run, "bay")


def test_objects_in_a_list_are_followed_by_their_id():
    first, second = {"id": "T1", "done": False}, {"id": "T2", "done": False}
    run = episode({"tasks": [first, second]}, turn(patch={"tasks": [second, first | {"done": True}]}))
    assert [str(entry) for entry in entries(run) if entry.step] == ["overwrote tasks.T1.done: false → true"]
