import json

import pytest

from samples.warehouse.agents import Script
from samples.warehouse.loop import Shift
from samples.warehouse.world import Warehouse
from trajdebug.analysis.cost import context_cost
from trajdebug.ingest import Call, Run, Step, Usage, read_runs


def chat(results, logged=()):
    usage = dict(enumerate(logged, 1))
    steps = [
        Step(step=n, actor="a", calls=[Call(name="tool", result=text)], usage=Usage(prompt=usage.get(n)))
        for n, text in enumerate(results, 1)
    ]
    return Run(task="t" * 400, steps=steps)


def test_the_example_is_flat_with_state_and_grows_without(tmp_path):
    costs = {}
    for mode in ("state", "react"):
        Shift(Warehouse(1, 200), Script(1), mode).run(tmp_path / mode)
        costs[mode] = context_cost(read_runs(tmp_path / mode)[0])
    flat, growing = costs["state"], costs["react"]
    assert (flat.growth, flat.reread_share, growing.growth) == ("linear", 0, "quadratic")
    assert growing.reread_share > 0.9 and growing.total > 10 * flat.total
    assert growing.total_with_state < growing.total / 5 > growing.total_with_window


@pytest.mark.parametrize("name", ["pydicom-1256-submitted", "sqlfluff-1733-api-error"])
def test_prompt_tokens_are_the_logged_ones(name, logs):
    path = logs / f"mini-swe-agent/{name}.traj.json"
    replies = [
        message for message in json.loads(path.read_text())["messages"] if message["role"] == "assistant"
    ]
    cost = context_cost(read_runs(path)[0])
    logged = [reply["extra"]["response"]["usage"]["prompt_tokens"] for reply in replies]
    assert [prompt.tokens for prompt in cost.prompts] == logged
    assert (cost.estimated, cost.growth) == (0, "quadratic")


def test_without_counts_the_history_is_estimated():
    cost = context_cost(chat(["x" * 36, "y" * 396, "z" * 36, ""]))
    assert [(prompt.tokens, prompt.reread) for prompt in cost.prompts] == [
        (100, 0),
        (110, 0),
        (210, 10),
        (220, 110),
    ]
    assert cost.estimated == 4
    assert (cost.costliest[0].step, cost.costliest[0].prompts, cost.costliest[0].total) == (2, 2, 198)


def test_a_gap_in_the_counts_is_bridged_and_marked():
    cost = context_cost(chat(["x" * 36] * 3, [1000, None, 1030]))
    assert [(prompt.tokens, prompt.estimated) for prompt in cost.prompts] == [
        (1000, False),
        (1010, True),
        (1030, False),
    ]


def test_a_window_holds_twenty_messages():
    cost = context_cost(chat(["x" * 36] * 50))
    assert [cost.prompts[at].with_window for at in (5, 10, 49)] == [150, 200, 200]


def test_an_observation_stops_costing_once_the_history_is_trimmed():
    cost = context_cost(chat(["x" * 4000, *["ok"] * 9], [100, 1100, 1102, *[150] * 7]))
    assert (cost.costliest[0].step, cost.costliest[0].prompts, cost.growth) == (1, 2, "linear")


def test_a_run_without_a_model_call():
    assert context_cost(Run(task="t")).total == 0
