import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from samples.warehouse.__main__ import main as run_warehouse
from tests.model.scripted import ModelServer, says
from trajdebug import Recorder
from trajdebug.analysis.state.replay import state_after
from trajdebug.cli import main
from trajdebug.ingest import read_runs

KITCHEN = str(Path(__file__).parents[2] / "samples/logs/kitchen-pass.jsonl")


def test_each_step_can_be_read_as_soon_as_it_is_recorded(tmp_path):
    @dataclass
    class State:
        seen: set

    path = tmp_path / "new/run.jsonl"
    with Recorder(path, task="任务") as log:
        log.step(action={"name": "look", "arguments": {"at": path}}, result="\ud83d", state=State({2, 1}))
        (run,) = read_runs(path)
    assert (run.task, run.outcome, run.step(1).calls[0].name) == ("任务", "unknown", "look")
    assert state_after(run, 1) == {"seen": [1, 2]}


def test_a_crash_is_recorded_and_runs_can_share_a_file(tmp_path):
    path = tmp_path / "runs.jsonl"
    with pytest.raises(KeyError), Recorder(path, task="one") as log:
        log.step(reasoning="hm")
        raise KeyError("shelf")
    with Recorder(path, task="two", append=True) as log:
        log.step(action="stop", prompt_tokens=7)
        log.finish(passed=True)
    first, second = read_runs(path)
    assert (first.outcome, first.steps[-1].error) == ("failed", "KeyError: 'shelf'")
    assert (second.task, second.outcome, second.step(1).usage.prompt) == ("two", "passed", 7)


def test_the_warehouse_runs_and_resumes_a_model(tmp_path, monkeypatch):
    function = {"name": "wait", "arguments": "{}"}
    resume = {"messages": [{"tool_calls": [{"function": function}]}], "repair": {"guidance": "Take care."}}
    (tmp_path / "resume.json").write_text(json.dumps(resume))
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    with ModelServer() as server:
        server.script = [says("No JSON."), says('{"state_patch": {"x": 1}, "action": {"name": "done"}}')]
        flags = ["--model", "openai/x", "--api-base", server.url, "--resume", str(tmp_path / "resume.json")]
        monkeypatch.setattr(sys, "argv", ["warehouse", *flags, "-o", str(tmp_path / "run.jsonl")])
        run_warehouse()
    (run,) = read_runs(tmp_path / "run.jsonl")
    assert [[call.name for call in step.calls] for step in run.steps] == [["wait"], [], ["done"]]
    assert run.step(3).state.rejected == "The state has no key x"
    assert "Take care." in json.dumps(server.requests[0], default=str)


def test_json_has_a_state_and_a_prompt_for_each_step(capsys):
    assert main(["state", KITCHEN, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert [entry["step"] for entry in record["states"]] == list(range(1, 15))
    assert [record["states"][at]["state"]["avoid"]["table_4"] for at in (5, 6)] == [["peanut"], ["shellfish"]]
    assert record["states"][2]["rolled_back"] and len(record["prompt_tokens"]) == 14


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ([], "grows linearly"),
        (["--step", "3"], "patch rolled back"),
        (["--key", "avoid.table_4"], '7  agent removed avoid.table_4: "peanut"'),
    ],
)
def test_the_terminal_views(flags, shown, capsys):
    assert main(["state", KITCHEN, *flags]) == 0
    assert shown in capsys.readouterr().out


def test_a_step_that_the_run_lacks_is_wrong_usage():
    with pytest.raises(SystemExit, match="2"):
        main(["state", KITCHEN, "--step", "99"])


def test_json_stays_valid_when_the_state_holds_nan(tmp_path, capsys):
    with Recorder(tmp_path / "run.jsonl", task="Train.") as log:
        log.step(patch={"loss": float("nan")})
    assert main(["state", str(tmp_path / "run.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["states"][0]["state"] == {"loss": None}
