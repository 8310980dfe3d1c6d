"""The logs that people's own agent loops write."""

import json

import pytest

from trajdebug.ingest import LogError

TASK = "Who built the pier?"
USUAL = "Thought: Look.\nAction: search[pier]\nObservation: Ada Voss.\nThought: Found.\nFinal Answer: Ada"
EXPECTED = [("Look.", [("search", "pier", "Ada Voss.")], ""), ("Found.", [], "Ada")]


def told(run):
    return [
        (step.thought, [(call.name, call.arguments, call.result) for call in step.calls], step.text)
        for step in run.steps
    ]


@pytest.mark.parametrize(
    "steps",
    [
        USUAL.replace("Observation", "Result"),
        USUAL.replace("Observation:", "**Tool Result:**"),
        USUAL.replace("Action: search[pier]\nObservation", "Tool: search\nArgs: pier\nOutput"),
        USUAL.replace("Action: search[pier]\nObservation", "Tool: search\nTool Input: pier\nTool Output"),
        USUAL.replace("Action: search[pier]\nObservation: ", "工具：search\n参数：pier\n结果："),
        USUAL.replace(": ", " - "),
        USUAL.replace(": ", "\xa01:\xa0").replace("Thought\xa01:\xa0F", "Thought\xa02:\xa0F"),
        USUAL.replace("\nAction", " Action").replace("\nObs", " | Obs").replace("\nFinal", " Final"),
        "[THOUGHT] Look.\n[ACTION] search[pier]\n[OBSERVATION] Ada Voss.\n"
        "[THOUGHT] Found.\n[FINAL ANSWER] Ada",
        "<thought>Look.</thought><action>search[pier]</action>\n<observation>\nAda Voss.\n</observation>\n"
        "<think>Found.</think>\n<answer>Ada</answer>",
    ],
)
def test_other_marks_read_as_the_usual_labels(read, steps):
    run = read(f"Question: {TASK}\n{steps}\n")
    assert (run.task, told(run), run.warnings) == (TASK, EXPECTED, [])


def test_those_marks_stay_text_beside_the_usual_labels(read):
    run = read("Thought: Tool: grep\nAction: write[a\nResult: 3\n<answer>b</answer>]\nObservation: Saved.")
    assert told(run) == [("Tool: grep", [("write", "a\nResult: 3\n<answer>b</answer>", "Saved.")], "")]


def test_a_result_after_the_closing_action_is_the_verdict(read):
    run = read("Action: save[a]\nResult: success\nThought: Done.\nAction: Finish[a]\nResult: failed\n")
    assert (run.outcome, [step.calls[0].result for step in run.steps]) == ("failed", ["success", None])


def test_tags_in_cut_off_json_do_not_make_it_text(read_all):
    reply = {"role": "assistant", "content": "<thought>Look.</thought><action>search[pier]</action>"}
    (error,) = read_all(json.dumps({"messages": [reply, reply]}, indent=1)[:-20])
    assert isinstance(error, LogError) and "cut off" in error.cause


@pytest.mark.parametrize("held", [USUAL, USUAL.split("\n")])
def test_react_text_inside_json(read_all, held):
    rows = [{"question": TASK, "trajectory": held, "answer": "GOLD", "reward": reward} for reward in (0, 1)]
    runs = read_all("\n".join(map(json.dumps, rows)))
    assert [(run.task, run.outcome, told(run)) for run in runs] == [
        (TASK, outcome, EXPECTED) for outcome in ("failed", "passed")
    ]
    assert "GOLD" not in runs[0].model_dump_json()


@pytest.mark.parametrize("extra", [{}, {"state": {"at": "pier"}}])
def test_an_observation_before_the_reasoning_answers_the_step_before(read, extra):
    run = read(
        [
            {"observation": "A door.", "reasoning": "Open it.", "action": "open door", **extra},
            {"observation": "Error: locked", "reasoning": "Leave.", "action": "go home", **extra},
        ]
    )
    assert [step.observation for step in run.steps] == ["A door.", ""]
    assert [(step.calls[0].result, step.calls[0].error) for step in run.steps] == [
        ("Error: locked", True),
        (None, False),
    ]
    assert bool(run.steps[0].state) == bool(extra)


def test_a_chat_whose_replies_hold_state_patches(read):
    def reply(shelf, action):
        body = json.dumps({"state_patch": {"shelf": shelf}, "action": action})
        return {"role": "assistant", "content": f"Next.\n```json\n{body}\n```"}

    asked, stored = ({"role": "user", "content": text} for text in ("A cup came.", "Stored."))
    run = read([asked, reply("cup", "store cup"), stored, reply(None, "wait")])
    assert told(run) == [("Next.", [("store", "cup", "Stored.")], ""), ("Next.", [("wait", "", None)], "")]
    assert [(step.step, step.message, len(step.state.edits)) for step in run.steps] == [(1, 1, 1), (2, 3, 1)]


def test_a_skill_given_as_an_object_is_kept(read):
    run = read({"skill": {"rules": "Never stack cups."}, "steps": [{"state_patch": {}, "action": "wait"}]})
    assert "Never stack cups." in run.instructions


def test_a_null_in_our_own_format_is_a_field_left_out(read):
    call = {"name": "pay", "result": "Error: declined"}
    step = {"actor": None, "text": None, "calls": [{**call, "arguments": None, "error": None}]}
    run = read({"trajdebug": 1, "task": None, "outcome": None, "steps": [step]})
    assert run == read({"trajdebug": 1, "steps": [{"calls": [call]}]})
    assert run.step(1).calls[0].error


def test_one_call_under_a_singular_key(read):
    call = {"role": "assistant", "content": "", "tool_call": {"name": "search", "arguments": "pier"}}
    run = read([{"role": "user", "content": TASK}, call, {"role": "tool", "content": "Ada Voss."}])
    assert told(run) == [("", [("search", "pier", "Ada Voss.")], "")]


@pytest.mark.parametrize(
    "text",
    [
        f"{TASK}\n\n{USUAL}",
        f"User request: {TASK}\nStep 1\n{USUAL}",
        f"Query: {TASK}\n{USUAL.replace('Thought:', 'Thought (1):', 1).replace('Action:', 'Action_1:')}",
        f"Task: {TASK}\n{USUAL.replace('Action', 'Agent Action').replace('Observation', 'Environment')}",
        f"Task: {TASK}\n第1步\n" + USUAL.replace("Voss.", "Voss.\n第二步"),
    ],
)
def test_other_ways_to_open_and_number(read, text):
    run = read(text)
    assert (run.task, told(run), run.warnings) == (TASK, EXPECTED, [])


@pytest.mark.parametrize("banner", ["Starting the agent...", "=== run 4 ===", "agent v2.1"])
def test_a_banner_is_no_task(read, banner):
    assert read(f"{banner}\n{USUAL}").task == ""


@pytest.mark.parametrize(
    "grading",
    [
        "Expected: GOLD\nCorrect: False",
        "Outcome: FAILED (GOLD)",
        "Result: failure - the agent named the wrong builder, who was GOLD",
    ],
)
def test_grading_gives_the_outcome_and_stays_out_of_the_steps(read, grading):
    run = read(f"{USUAL}\n{grading}\n")
    assert (run.outcome, told(run)) == ("failed", EXPECTED)


def test_results_of_actions_made_together_come_in_order(read):
    run = read("Thought: Both.\nAction: get[a]\nAction: get[b]\nObservation: Error: no a\nObservation: B\n")
    assert [(call.arguments, call.result, call.error) for step in run.steps for call in step.calls] == [
        ("a", "Error: no a", True),
        ("b", "B", False),
    ]


def test_an_error_in_place_of_an_observation(read):
    (call,) = read("Action: get[a]\nObservation: A\nAction: get[b]\nError: no b\n").steps[-1].calls
    assert (call.arguments, call.result, call.error) == ("b", "Error: no b", True)


@pytest.mark.parametrize("step", [{"thought": "Go.", "action": "go"}, {"state_patch": {}, "action": "go"}])
@pytest.mark.parametrize(
    "header",
    [
        {"task_description": TASK, "constraints": ["No boats.", "No cars."], "result": "failure"},
        {"metadata": {"task": TASK, "rules": "No boats.\nNo cars.", "success": False}},
    ],
)
def test_the_task_rules_and_verdict_beside_the_steps(read, header, step):
    run = read({**header, "steps": [step]})
    assert (run.task, run.instructions, run.outcome) == (TASK, "No boats.\nNo cars.", "failed")


def test_a_closing_row_gives_the_verdict(read):
    run = read([{"thought": "Go.", "action": "go", "success": True}, {"type": "result", "success": False}])
    assert (run.outcome, run.warnings) == ("failed", [])


@pytest.mark.parametrize(
    "step",
    [
        {"action": {"type": "search", "for": "pier"}, "observation": "Ada Voss."},
        {"action": {"tool": "search", "for": "pier"}, "observation": "Ada Voss."},
        {"tool_calls": [{"name": "search", "arguments": {"for": "pier"}, "result": "Ada Voss."}]},
    ],
)
def test_an_action_as_an_object_keeps_its_name_and_arguments(read, step):
    run = read({"steps": [{"thought": "Look.", **step}]})
    assert told(run) == [("Look.", [("search", '{"for": "pier"}', "Ada Voss.")], "")]


def test_the_final_answer_of_a_stateful_step(read):
    assert read([{"state_patch": {}, "final_answer": "Ada"}]).steps[0].text == "Ada"


def test_chat_messages_under_steps_are_still_a_chat(read):
    reply = {"role": "assistant", "reasoning": "Look.", "tool_calls": [{"name": "search", "args": "pier"}]}
    run = read(
        {"steps": [{"role": "user", "content": TASK}, reply, {"role": "tool", "content": "Ada Voss."}]}
    )
    assert (run.format, told(run)) == ("openai-chat", EXPECTED[:1])
