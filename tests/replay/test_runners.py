"""Each runner, with the real library and a scripted model. The agent must add up to 5, and adds 9."""

import json

import pytest

from tests.support.workflows import call, make_run, says
from trajdebug import read_runs, resume_langgraph, resume_mini_swe_agent, resume_tool_loop
from trajdebug.repair.resume_file import resume_from

RUN = make_run(
    call("add", "2", amount=2), call("add", "11", amount=9), says("Done."), instructions="Reach 5."
)
RESUMED = pytest.mark.parametrize(
    ("start", "outcome"), [(1, "passed"), (2, "passed"), (3, "failed"), (4, "failed")]
)


@pytest.fixture
def trial(monkeypatch, tmp_path):
    def perform(run, start, runner):
        (tmp_path / "resume.json").write_text(resume_from(run, start, ""))
        monkeypatch.setenv("TRAJDEBUG_RESUME", str(tmp_path / "resume.json"))
        monkeypatch.setenv("TRAJDEBUG_LOG", str(tmp_path / "log"))
        runner()
        (again,) = read_runs(tmp_path / "log")
        assert (again.task, again.call_count) == (run.task, run.call_count)
        return again.outcome

    return perform


class Till:
    total = 0

    def add(self, amount: int) -> int:
        """Add to the total."""
        self.total += amount
        return self.total


def next_message(turns):
    if turns >= 2:
        return {"role": "assistant", "content": "Done."}
    function = {"name": "add", "arguments": json.dumps({"amount": 2 + turns})}
    calls = [{"id": f"new_{turns}", "type": "function", "function": function}]
    return {"role": "assistant", "content": "", "tool_calls": calls}


@RESUMED
def test_a_plain_tool_loop(trial, start, outcome):
    till = Till()

    def model(messages, tools):
        assert tools[0]["function"]["name"] == "add"
        return next_message(sum(message["role"] == "assistant" for message in messages))

    assert (
        trial(RUN, start, lambda: resume_tool_loop(model, {"add": till.add}, lambda: till.total == 5))
        == outcome
    )


@RESUMED
def test_langgraph(trial, start, outcome):
    from langchain_core.tools import StructuredTool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    till = Till()
    tools = [StructuredTool.from_function(till.add)]
    builder = StateGraph(MessagesState)
    builder.add_node(
        "model", lambda state: {"messages": [next_message(sum(m.type == "ai" for m in state["messages"]))]}
    )
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge(
        "tools", "model"
    )
    graph = builder.compile(checkpointer=InMemorySaver())
    assert trial(RUN, start, lambda: resume_langgraph(graph, tools, lambda: till.total == 5)) == outcome


@RESUMED
@pytest.mark.parametrize("tool_calls", [True, False])
def test_mini_swe_agent(trial, monkeypatch, tmp_path, start, outcome, tool_calls):
    monkeypatch.setenv("MSWEA_GLOBAL_CONFIG_DIR", str(tmp_path / "settings"))
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models import test_models as scripted

    def output(command):
        if not tool_calls:
            return scripted.make_output(
                f"Next.\n```mswea_bash_command\n{command}\n```", [{"command": command}], 0
            )
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        calls = [{"id": f"c{len(command)}", "type": "function", "function": function}]
        return scripted.make_toolcall_output(
            "Next.", calls, [{"command": command, "tool_call_id": calls[0]["id"]}]
        )

    def agent(folder, second, skip=0):
        folder.mkdir()
        commands = ["echo 2 > sum", f"echo {second} >> sum", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
        kind = scripted.DeterministicToolcallModel if tool_calls else scripted.DeterministicModel
        model, world = kind(outputs=list(map(output, commands[skip:]))), LocalEnvironment(cwd=str(folder))
        return DefaultAgent(
            model, world, system_template="Reach 5.", instance_template="{{task}}", cost_limit=0
        )

    failed = agent(tmp_path / "first", 9)
    failed.run("Add up.")
    failed.save(tmp_path / "first.traj.json")
    again, written = agent(tmp_path / "again", 3, start - 1), tmp_path / "again/sum"

    def resume():
        resume_mini_swe_agent(again, lambda: written.read_text() == "2\n3\n", tool_calls=tool_calls)

    assert trial(read_runs(tmp_path / "first.traj.json")[0], start, resume) == outcome
    assert written.read_text().startswith("2\n")
