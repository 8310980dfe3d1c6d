import json
import re
from pathlib import Path

import pytest

from tests.support.workflows import acts, call, make_run, says, user
from trajdebug import diagnose
from trajdebug.cli import main
from trajdebug.ingest import Call, Run, Tool, TrajdebugError, dump_run, find_logs, read_log, read_runs
from trajdebug.repair import plan_repair
from trajdebug.repair.resume_file import resume_file

SAMPLES = Path(__file__).parents[2] / "samples/logs"
NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def check_openai(request):
    waiting, ids = [], []
    for message in request["messages"]:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
        else:
            assert not waiting
            waiting = [each["id"] for each in message.get("tool_calls", [])]
            ids += waiting
        assert message.get("tool_calls") or message["content"].strip()
        for each in message.get("tool_calls", []):
            assert NAME.fullmatch(each["function"]["name"])
            assert isinstance(json.loads(each["function"]["arguments"]), dict)
    assert len(set(ids)) == len(ids)
    assert all(NAME.fullmatch(each) and len(each) <= 40 for each in ids)
    assert request["messages"][-1] == {"role": "user", "content": request["repair"]["guidance"]}


def check_anthropic(request):
    turns, waiting = request["messages"], []
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
    declared = {tool["name"] for tool in request.get("tools", [])}
    for turn in turns:
        blocks = turn["content"]
        assert [block.get("tool_use_id") for block in blocks[: len(waiting)]] == waiting
        assert all(block["type"] != "tool_result" for block in blocks[len(waiting) :])
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        uses = [block for block in blocks if block["type"] == "tool_use"]
        assert all(use["name"] in declared and isinstance(use["input"], dict) for use in uses)
        waiting = [use["id"] for use in uses]
    assert turns[-1]["content"][-1]["text"] == request["repair"]["guidance"]


def check(run):
    repair = plan_repair(run, diagnose(run), step=len(run.steps))
    check_openai(json.loads(resume_file(run, repair)))
    check_anthropic(json.loads(resume_file(run, repair, api="anthropic")))
    return repair


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_each_sample_resumes_on_both_apis(sample):
    check(read_runs(sample)[0])


def test_real_logs_resume_on_both_apis(logs):
    items = [item for log in find_logs([logs]) if hasattr(log, "open") for item in read_log(log)]
    runs = [item for item in items if isinstance(item, Run) and item.steps]
    assert runs
    for run in runs:
        check(run)


def test_a_messy_history_is_made_valid():
    run = make_run(
        acts(
            Call(name="files.read it", arguments="{broken", id="same"),
            Call(name="查询", id="same", result=" "),
        ),
        acts(Call(name="预订", arguments='{"x": NaN}', id="has:colon" * 9, result="ok")),
        says(" "),
        user("Go on."),
        user("Well?"),
        says("Done."),
        task="",
    )
    resume = check(run).resume
    assert resume[2]["content"] == "(no result was recorded)"
    assert (
        len({each["function"]["name"] for message in resume for each in message.get("tool_calls", [])}) == 3
    )


def test_the_history_stops_before_the_critical_step():
    run = make_run(call("look", "seen"), call("cancel_order"), says("Done."), instructions="Be kind.")
    resume = plan_repair(run, diagnose(run), step=2).resume
    assert [message["role"] for message in resume] == ["system", "user", "assistant", "tool", "user"]
    assert resume[2]["tool_calls"][0]["function"]["name"] == "look"


def test_an_unknown_api_is_refused():
    (run,) = read_runs(Path(__file__).parents[2] / "samples/logs/boot-refund.json")
    with pytest.raises(TrajdebugError, match="choose from openai, anthropic"):
        resume_file(run, plan_repair(run, diagnose(run)), api="Anthropic")


def request(run, step, api="openai"):
    return json.loads(resume_file(run, plan_repair(run, diagnose(run), step=step), api=api))


def test_the_tool_to_redo_gets_a_schema_from_all_its_calls():
    run = make_run(
        call("book", legs=[{"day": "May 2"}]), call("book", legs=[], bags=1), call("bash", command="ls")
    )
    run.tools = [Tool(name="bash"), Tool(name="web_search")]
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in request(run, 1)["tools"]}
    leg = {"type": "object", "properties": {"day": {"type": "string"}}}
    assert {name: schema["properties"] for name, schema in tools.items()} == {
        "book": {"legs": {"type": "array", "items": leg}, "bags": {"type": "number"}},
        "bash": {"command": {"type": "string"}},
    }


def test_the_users_definitions_are_used_and_guesses_are_owned_up_to(tmp_path, capsys):
    schema = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "refund", "input_schema": schema}]))
    (tmp_path / "log.json").write_text(dump_run(make_run(call("look"), call("refund", amount=3))))
    words = ["repair", tmp_path / "log.json", "--tools", tmp_path / "tools.json", "-o", tmp_path / "out"]
    assert main([*map(str, words), "--step", "2"]) == 0
    assert "no schema for look, so" in capsys.readouterr().err
    assert json.loads((tmp_path / "out").read_text())["tools"][0]["function"]["parameters"] == schema


def test_a_failed_call_is_marked_where_the_api_can_say_so():
    run = make_run(acts(Call(name="pay", id="c1", result="declined", error=True)), says("Paid."))
    assert request(run, 2, "anthropic")["messages"][2]["content"][0]["is_error"] is True
    assert "is_error" not in json.dumps(request(run, 2))
    responses = request(run, 2, "responses")
    assert responses["input"][1:3] == [
        {"type": "function_call", "call_id": "c1", "name": "pay", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": "declined"},
    ]
    assert responses["tools"][0]["name"] == "pay"


def test_steps_that_acted_on_bad_state_are_redone():
    (run,) = read_runs(SAMPLES / "kitchen-pass.jsonl")
    assert plan_repair(run, diagnose(run)).redo == [7, 11, 12, 13, 14]


def test_a_tool_that_says_it_cannot_be_undone_is_irreversible():
    (run,) = read_runs(SAMPLES / "database-move.json")
    assert plan_repair(run, diagnose(run)).undo == [50]
