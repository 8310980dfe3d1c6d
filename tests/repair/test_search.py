from itertools import islice

import pytest

from benchmarks.way_out import after_failed_shifts, after_neglect
from samples.warehouse.world import ACTIONS_FILE, SHELVES
from trajdebug.foresight.actions import ActionModel, goal_from_state, load_actions
from trajdebug.repair.search import find_way_out

WAREHOUSE = load_actions(ACTIONS_FILE)
EMPTY = {"shelves": {}, "dock": [], "orders": {}, "packed": [], "shipped": 0}


def names(way_out):
    return [call.name for call in way_out.calls]


def switch(name, needs=(), clears=()):
    return {
        "name": name,
        "requires": [{"path": need, "value": True} for need in needs],
        "effects": [{"path": name, "value": True}, *({"path": key, "op": "delete"} for key in clears)],
    }


def test_each_way_out_works_in_the_real_warehouse():
    for world in [*islice(after_failed_shifts(1), 20), *islice(after_neglect(1), 2)]:
        for call in find_way_out(WAREHOUSE, world.snapshot()).calls:
            assert not world.execute(call.name, call.arguments).error
        assert world.unfinished() == []


def test_a_blocker_is_moved_aside_first():
    state = EMPTY | {"shelves": {shelf: f"item_{n}" for n, shelf in enumerate(SHELVES[:12])}}
    goal = goal_from_state({"shelves": {"shelf_01": "item_1", "shelf_02": "item_0"}})
    assert names(find_way_out(WAREHOUSE, state, goal)) == ["move"] * 3


def test_a_long_chain_is_found_among_decoys_and_a_trap():
    chain = [switch(f"s{n}", needs=[f"s{n - 1}"]) for n in range(1, 9)]
    decoys = [switch(f"decoy{n}") for n in range(8)]
    trap = switch("trap", needs=["s0"], clears=[f"s{n}" for n in range(9)])
    model = ActionModel(actions=[trap, *decoys, *chain])
    way_out = find_way_out(model, {"s0": True}, goal_from_state({"s8": True}))
    assert names(way_out) == [f"s{n}" for n in range(1, 9)]


def test_states_reached_by_different_orders_are_searched_once():
    model = ActionModel(actions=[switch(name) for name in "abcd"])
    way_out = find_way_out(model, {}, goal_from_state({"e": True}))
    assert (way_out.calls, way_out.states) == (None, 2**4)
    assert way_out.explanation.startswith("There is no way out")


def test_running_out_of_budget_is_not_called_impossible():
    state = EMPTY | {"shelves": {"shelf_01": "item_1", "shelf_02": "item_2"}, "orders": {"order_1": "lost"}}
    way_out = find_way_out(WAREHOUSE, state, most_states=200)
    assert way_out.calls is None
    assert "there may still be one" in way_out.explanation
    assert "orders must be {}" in way_out.explanation


def test_a_value_of_the_wrong_type_blocks_a_call_but_not_the_search():
    assert find_way_out(WAREHOUSE, EMPTY | {"packed": ["order_1"], "shipped": "none"}).calls is None


@pytest.mark.parametrize(
    ("model", "calls"), [(WAREHOUSE, []), (ActionModel(actions=WAREHOUSE.actions), None)]
)
def test_a_goal_that_holds_differs_from_no_goal(model, calls):
    assert find_way_out(model, EMPTY).calls == calls
