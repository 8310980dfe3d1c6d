import json

import pytest

from tests.state.building import read, read_all
from trajdebug import diagnose
from trajdebug.analysis.state.replay import state_after

agent = pytest.importorskip("samples.langgraph_agent", reason="needs langgraph")


@pytest.fixture(scope="module")
def failed():
    return agent.run_graph(forget=6)


def dumped(message):
    return message.model_dump()


def snapshots(graph, config):
    return [snapshot._asdict() for snapshot in graph.get_state_history(config)]


def constructors(graph, config):
    from langchain_core.load import dumps

    return dumps(list(graph.get_state_history(config)))


FORMS = {
    "objects": lambda graph, config: json.dumps(snapshots(graph, config), default=dumped),
    "printed messages": lambda graph, config: json.dumps(snapshots(graph, config), default=str),
    "tuples": constructors,
    "tuples, a line each": lambda graph, config: "\n".join(
        json.dumps(snapshot, default=dumped) for snapshot in graph.get_state_history(config)
    ),
    "saver": lambda graph, config: json.dumps(
        [saved._asdict() for saved in graph.checkpointer.list(config)], default=dumped
    ),
    "saver's tuples": lambda graph, config: json.dumps(list(graph.checkpointer.list(config)), default=dumped),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_save_a_history_gives_the_same_run(form, failed):
    graph, config = failed
    run = read(FORMS[form](graph, config))
    assert (run.format, run.task, run.outcome) == ("langgraph-checkpoints", agent.TASK, "failed")
    assert [call.name for step in run.steps for call in step.calls] == ["train"] * 8 + ["submit"]
    assert run.step(1).calls[0].result == "run_2 scored 0.712."
    final = {key: value for key, value in graph.get_state(config).values.items() if key != "messages"}
    assert state_after(run, len(run.steps)) == final
    critical = diagnose(run).critical
    assert (critical.actor, critical.commitment.text) == ("check", '"best": "run_7"')


def test_a_sound_run_is_not_blamed(tmp_path):
    agent.save_history(*agent.run_graph(), tmp_path / "history.json")
    assert diagnose(read((tmp_path / "history.json").read_text())).instances == []


def test_after_a_fork_the_newest_line_is_read():
    graph, config = agent.run_graph(forget=6)
    before = next(
        found
        for found in graph.get_state_history(config)
        if found.values["best"] == "run_7" and len(found.values["scores"]) == 6
    )
    graph.invoke(None, graph.update_state(before.config, {"best": "run_5"}, as_node="check"))
    run = read(FORMS["objects"](graph, config))
    assert run.steps[-1].calls[0].result == "Accepted."
    assert "abandoned forks" in run.warnings[0]


def test_threads_are_runs_and_a_node_that_raised_fails_its_run():
    def checkpoint(thread, step, values, **more):
        config = {"configurable": {"thread_id": thread, "checkpoint_id": f"{thread}{step}"}}
        return {"values": values, "next": ["count"], "config": config, "metadata": {"step": step}, **more}

    crash = [{"name": "count", "error": "KeyError('n')"}]
    first, second = read_all(
        [
            checkpoint("a", 1, {"task": "Count.", "n": 1}, tasks=crash),
            checkpoint("a", 0, {"task": "Count.", "n": 0}),
            checkpoint("b", 0, {"task": "Rest."}),
        ]
    )
    assert (first.task, first.outcome, second.task) == ("Count.", "failed", "Rest.")
    assert [(step.actor, step.error) for step in first.steps] == [("count", ""), ("count", "KeyError('n')")]
    assert state_after(first, 1) == {"task": "Count.", "n": 1}
