import copy
import itertools
import json

import pytest

from trajdebug.foresight.actions import ActionModel, PlannedCall, goal_from_state, unmet_goal
from trajdebug.foresight.conditions import Condition, Effect

DECLARED = {
    "actions": [
        {
            "name": "move",
            "parameters": {
                "source": {"keys_of": "shelves"},
                "item": {"values_of": "shelves.{source}"},
                "target": {"options": ["A", "B", "C"]},
            },
            "requires": [
                {"path": "shelves.{source}", "value": "{item}"},
                {"path": "shelves.{target}", "op": "missing"},
            ],
            "effects": [
                {"path": "shelves.{source}", "op": "delete"},
                {"path": "shelves.{target}", "value": "{item}"},
                {"path": "moves", "op": "add", "value": 1},
            ],
        }
    ]
}
STATE = {"shelves": {"A": "bolts", "B": "nuts"}}


def move(source, item, target):
    return PlannedCall(name="move", arguments={"source": source, "item": item, "target": target})


def test_applicable_calls_are_exactly_those_with_nothing_unmet():
    model = ActionModel.model_validate(DECLARED)
    every = [move(*values) for values in itertools.product("ABC", ["bolts", "nuts"], "ABC")]
    allowed = [call for call in every if not model.unmet(STATE, call)]
    assert list(model.applicable(STATE)) == allowed == [move("A", "bolts", "C"), move("B", "nuts", "C")]


def test_apply_reaches_the_goal_and_leaves_the_old_state_alone():
    before = copy.deepcopy(STATE)
    after = ActionModel.model_validate(DECLARED).apply(before, move("A", "bolts", "C"))
    goal = goal_from_state({"shelves": {"A": None, "C": "bolts"}})
    assert after == {"shelves": {"B": "nuts", "C": "bolts"}, "moves": 1}
    assert before == STATE
    assert (len(unmet_goal(before, goal)), unmet_goal(after, goal)) == (2, [])


def test_an_unmet_precondition_is_explained():
    reasons = ActionModel.model_validate(DECLARED).unmet(STATE, move("A", "bolts", "B"))
    assert reasons == ['shelves.B must not be set, but is "nuts"']


def test_an_argument_with_a_dot_stays_one_key():
    assert Condition(path="files.{name}", op="exists").holds({"files": {"a.txt": 1}}, {"name": "a.txt"})


def test_deleting_below_a_missing_key_changes_nothing():
    assert Effect(path="a.b.c", op="delete").apply({"x": 1}, {}, {}) == {"x": 1}


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(ValueError, match="no parameter targte"):
        ActionModel.model_validate_json(json.dumps(DECLARED).replace("{target}", "{targte}"))
