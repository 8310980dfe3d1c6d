import json

import pytest

from tests.state.building import episode, read, read_all, turn
from trajdebug.analysis.state.replay import state_after
from trajdebug.ingest import read_runs
from trajdebug.state.history import disagreements


def states(run):
    return [state_after(run, step.step) for step in run.steps]


def calls(run):
    return [(call.name, call.arguments, call.result, call.error) for step in run.steps for call in step.calls]


def test_the_real_log_matches_the_manifest_and_its_own_states(logs):
    path = logs / "skill-state/warehouse-qwen2.5-14b-failed.json"
    (run,) = read_runs(path)
    rows = json.loads(path.read_text())["episode"]["steps"]
    assert (run.format, run.outcome, run.call_count) == ("skill-state", "failed", 2)
    assert "Handle every shipment and customer order" in run.task
    assert states(run) == [row["state_after"] for row in rows]
    assert [bool(step.state.rejected) for step in run.steps] == [False, False, True, True]


def test_camel_case_with_observation_objects():
    def seen(text):
        return {"content": text, "timestamp": 1_700_000_000_000, "source": "env"}

    common = {"reasoning": "r", "validationAttempts": 1}
    run = read(
        [
            {**common, "step": 1, "observation": seen("go"), "statePatch": {"a": 1}, "action": "ls -l"}
            | {"newObservation": seen("x.txt"), "newState": {"a": 1, "b": 0}, "invalidated": False},
            {**common, "step": 2, "observation": seen("x.txt"), "statePatch": {"a": 2}}
            | {"action": "__invalid_patch__", "newState": {"a": 1, "b": 0}, "invalidated": True},
        ]
    )
    assert calls(run) == [("ls", "-l", "x.txt", False)]
    assert (run.initial_state, states(run)) == ({"b": 0}, [{"a": 1, "b": 0}] * 2)
    assert run.step(2).state.rejected and run.step(1).time.year == 2023
    assert list(disagreements(run)) == []


@pytest.mark.parametrize(
    "patch",
    [
        {"ops": [{"op": "set", "path": "a.x", "value": None}, {"op": "delete", "path": "b"}]},
        [{"op": "replace", "path": "/a/x", "value": None}, {"op": "remove", "path": "/b"}],
        [{"op": "set", "path": ["a", "x"], "value": None}, {"op": "unset", "key": "b"}],
        {"set": {"a.x": None}, "delete": ["b"]},
    ],
)
def test_operations_keep_null_as_a_value(patch):
    assert states(episode({"a": {"x": 1}, "b": 2}, turn(patch=patch))) == [{"a": {"x": None}}]


def test_operations_on_lists_see_each_other_and_roll_back_together():
    patch = [
        {"op": "append", "path": "todo", "value": "c"},
        {"op": "remove", "path": "/todo/0"},
        {"op": "add", "path": "/todo/-", "value": "d"},
        {"op": "shuffle", "path": "todo"},
    ]
    run = episode({"todo": ["a", "b"]}, turn(patch=patch, validation_error="bad"), turn(patch=patch))
    assert states(run) == [{"todo": ["a", "b"]}, {"todo": ["b", "c", "d"]}]
    assert run.warnings == ["could not replay the operation shuffle (2)"]


def test_typed_replies():
    patch = {"ops": [{"op": "set", "path": "n", "value": 1}]}
    run = read(
        [
            {
                "rationale_summary": "look",
                "state_patch": patch,
                "action": {"tool": "grep", "args": {"q": "x"}},
            },
            {"rationale_summary": "recall", "state_patch": {"ops": []}, "memory_query": {"text": "x"}},
            {"rationale_summary": "end", "state_patch": {"ops": []}, "completion": {"answer": "y"}},
        ]
    )
    assert [call[0] for call in calls(run)] == ["grep", "memory_query", "completion"]
    assert (run.step(1).thought, states(run)[-1]) == ("look", {"n": 1})


def test_a_codex_rollout_of_skill_steps():
    def item(**payload):
        return {"timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": payload}

    def exchange(number, patch, state, status="success"):
        action = {"name": "exec_command", "input": {"cmd": "ls"}}
        arguments = {"state_revision": number, "comment": "why", "state_patch": patch, "action": action}
        seen = {"revision": number, "action": "exec_command", "input": {}, "status": status, "result": "a.py"}
        output = {"protocol": "skill.state/v2", "revision": number, "state": state, "observation": seen}
        return [
            item(
                type="function_call", name="skill_step", call_id=str(number), arguments=json.dumps(arguments)
            ),
            item(type="function_call_output", call_id=str(number), output=json.dumps(output)),
        ]

    run = read(
        [
            {"timestamp": "2026-01-01T00:00:00Z", "type": "session_meta", "payload": {"id": "s"}},
            {"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it."}},
            *exchange(1, {"plan": ["look"]}, {"plan": ["look"], "facts": []}),
            *exchange(2, {"facts": ["a.py"]}, {"plan": ["look"], "facts": ["a.py"]}, "error"),
        ]
    )
    assert calls(run) == [("exec_command", '{"cmd": "ls"}', "a.py", failed) for failed in (False, True)]
    assert (run.step(1).thought, states(run)[-1]) == ("why", {"plan": ["look"], "facts": ["a.py"]})


def test_a_row_that_holds_only_the_models_reply():
    reply = 'I add one.\n```json\n{"state_patch": {"n": 1}, "action": "ADD 1"}\n```'
    run = read(
        [{"observation": "go", "response": reply}, {"observation": "ERROR: no", "response": reply[:40]}]
    )
    assert (run.step(1).thought, calls(run)) == ("I add one.", [("ADD", "1", "ERROR: no", True)])
    assert states(run) == [{"n": 1}] * 2 and run.step(2).state.rejected


@pytest.mark.parametrize("shown", [[{"n": 0}, {"n": 1}], [{"n": 1}, {"n": 2}]], ids=["before", "after"])
def test_a_key_named_state_may_be_before_or_after_the_step(shown):
    run = read([turn(patch={"n": n}, state=state) for n, state in zip((1, 2), shown, strict=True)])
    assert states(run) == [{"n": 1}, {"n": 2}]


def test_the_recorded_state_is_trusted_and_the_disagreement_shown():
    run = episode(
        {"a": 1, "b": 1},
        turn(patch={"a": 2, "b": None}, state_after={"a": 3, "b": None}),
        turn(patch={"a": 9}, result="ERROR: no\nmore", state_after={"a": 3, "b": None}),
    )
    assert states(run) == [{"a": 3, "b": None}] * 2
    assert [tuple(found) for found in disagreements(run)] == [(1, "a", "2", "3")]
    assert run.step(2).state.rejected == "ERROR: no"


@pytest.mark.parametrize(
    "rows",
    [
        [turn(step=number) for number in (1, 2, 1)],
        [turn(step=number) for number in (0, 1, 0)],
        [turn(episode_id=name) for name in "aab"],
        [{"task": "a"}, turn(), turn(), {"success": True}, {"task": "b"}, turn()],
    ],
)
def test_a_file_may_hold_several_runs(rows):
    assert [len(run.steps) for run in read_all(rows)] == [2, 1]
