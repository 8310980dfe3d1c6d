import random
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from tests.support.stories import clueless_story, crowded_story, error, failure_story, parcel_story, quoted
from trajdebug.viewer import assets
from trajdebug.viewer.drawing import MOST_INSTANCES, graph_data
from trajdebug.viewer.layout import COLUMN


def tangled_story(seed):
    chance = random.Random(seed)
    run, diagnosis = crowded_story(chance.randint(5, 60), 1)
    for number in range(2, chance.choice([4, 10, 100])):
        steps = sorted(chance.choices(range(1, len(run.steps) + 1), k=chance.randint(2, 6)))
        *triggers, fix = (quoted(run, step, "turn") for step in steps)
        instance = error(f"E{number}", chance.choice(["costly", "repaired"]), triggers[0], fix, fix)
        instance.triggers += [error("", "active", later, triggers[0]).triggers[0] for later in triggers[1:]]
        instance.downstream_of = chance.choice([None, "E1"])
        diagnosis.instances.append(instance)
    return run, diagnosis


@pytest.mark.parametrize("seed", range(12))
def test_time_runs_left_to_right_and_nodes_shown_together_never_overlap(seed):
    for drawing in graph_data(*tangled_story(seed)).values():
        for one, other in combinations(sorted(drawing["nodes"], key=lambda node: node["step"]), 2):
            owners = {one["owner"], other["owner"]}
            if owners == {None} or (len(owners) == 1 and one["y"] == other["y"]):
                assert one["step"] == other["step"] or one["x"] < other["x"]
            if one["y"] == other["y"] and len(owners - {None}) < 2:
                assert abs(one["x"] - other["x"]) >= COLUMN


def test_with_no_finding_the_steps_worth_reading_lead_to_the_end():
    drawing = graph_data(*clueless_story())["all"]
    labels = [node["label"] for node in sorted(drawing["nodes"], key=lambda node: node["x"])]
    assert labels == [
        "Worth reading · step 8",
        "Worth reading · step 30",
        "Step 60 · clerk",
        "The run failed",
    ]
    assert [edge["kind"] for edge in drawing["edges"]] == ["later"] * 3


def test_a_quote_of_the_failure_is_drawn_at_the_end():
    nodes = {node["label"]: node for node in graph_data(*failure_story())["chain"]["nodes"]}
    assert nodes["Reference · the failure"]["x"] > nodes["Critical step 30"]["x"]
    assert nodes["Wrong or missing actions"]["words"] == "The parcel never came."


def test_a_long_chain_is_shortened_and_says_by_how_much():
    run, diagnosis = parcel_story()
    diagnosis.chain = list(range(30, 61))
    edges = graph_data(run, diagnosis)["chain"]["edges"]
    assert [(edge["from"], edge["to"], edge["label"]) for edge in edges if edge.get("label")] == [
        ("step 32", "step 59", "+26")
    ]


def test_of_too_many_instances_the_harmful_ones_are_drawn():
    run, diagnosis = crowded_story(600, MOST_INSTANCES + 100)
    drawing = graph_data(run, diagnosis)["all"]
    assert drawing["instances"] == MOST_INSTANCES
    assert {found.id for found in diagnosis.instances if found.survives} <= {
        node["id"] for node in drawing["nodes"]
    }


def test_the_scripts_can_share_one_scope_and_never_write_markup():
    source = "".join(file.read_text("utf-8") for file in Path(assets.__file__).parent.glob("scripts/*.js"))
    names = re.findall(r"^(?:export )?(?:async )?(?:function\*?|class|const) (\w+)", source, re.MULTILINE)
    assert [name for name, times in Counter(names).items() if times > 1] == []
    assert not re.search("innerHTML|outerHTML|insertAdjacentHTML", source)
    assert "</script" not in assets.script("report-page.js")
