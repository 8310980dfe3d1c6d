"""Messages: who speaks, what was run, and which result belongs to which call."""

import pytest

from trajdebug.ingest import dump_run


def user(text, **more):
    return {"role": "user", "content": text, **more}


def agent(text=None, *calls, **more):
    return {"role": "assistant", "content": text, "tool_calls": list(calls) or None, **more}


def call(name, call_id=None, arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def result(text, call_id=None, **more):
    return {"role": "tool", "tool_call_id": call_id, "content": text, **more}


def results(run):
    return [(made.name, made.result) for step in run.steps for made in step.calls]


def test_system_and_opening_user_messages_are_not_steps(read):
    run = read([{"role": "system", "content": "Be brief."}, user("Hi"), agent("Yes?"), user("Bye")])
    assert (run.instructions, run.task) == ("Be brief.", "Hi")
    assert [(step.step, step.message, step.role) for step in run.steps] == [(1, 2, "agent"), (2, 3, "user")]


def test_content_as_blocks_or_null(read):
    blocks = [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]
    run = read(
        [user(blocks), agent(None, call("f", "a")), result(blocks, "a"), agent(None, call("g")), result(None)]
    )
    assert (run.task, run.step(1).text) == ("one\ntwo", "")
    assert results(run) == [("f", "one\ntwo"), ("g", "")]


def test_a_tools_own_data_is_not_mistaken_for_blocks(read):
    run = read([user("?"), agent(None, call("f")), result([{"type": "file", "name": "a.txt"}])])
    assert results(run) == [("f", '[{"type": "file", "name": "a.txt"}]')]


@pytest.mark.parametrize("arguments", ['{"city": "Oslo', "Oslo", ""])
def test_broken_arguments_are_kept_as_written(read, arguments):
    run = read([user("?"), {"role": "assistant", "tool_calls": call("weather", "a", arguments)}])
    assert [(made.name, made.arguments, made.result) for made in run.step(1).calls] == [
        ("weather", arguments, None)
    ]


@pytest.mark.parametrize(
    ("ids", "answers"),
    [
        (["a", "b"], [result("2", "b"), result("1", "a")]),
        (["a", "a"], [result("1", "a"), result("2", "a")]),
        ([None, None], [result("1"), result("2")]),
        ([None, None], [result("2", name="g"), result("1", name="f")]),
    ],
    ids=["out of order", "reused", "missing", "by name"],
)
def test_parallel_calls(read, ids, answers):
    run = read([user("?"), agent(None, call("f", ids[0]), call("g", ids[1])), *answers])
    assert results(run) == [("f", "1"), ("g", "2")]


def test_an_abandoned_call_does_not_take_a_later_result(read):
    run = read([user("?"), agent(None, call("f", "a")), agent(None, call("g", "a")), result("2", "a")])
    assert results(run) == [("f", None), ("g", "2")]


def test_a_result_without_a_call_is_shown(read):
    run = read([user("?"), agent("Hm."), result("stray", "x")])
    assert (run.step(2).role, run.step(2).text) == ("environment", "stray")
    assert "without a call" in run.warnings[0]


def test_a_run_with_no_reply(read):
    run = read({"messages": [user("Anyone?")]})
    assert (run.task, run.steps) == ("Anyone?", [])


def test_a_failed_model_call(read):
    run = read({"request": {"messages": [user("?")]}, "response": {"error": {"message": "overloaded"}}})
    assert run.step(1).error == "overloaded"


def test_an_image_block_is_a_placeholder(read):
    image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 500}}
    assert (
        read([user([image, {"type": "text", "text": "What is it?"}]), agent("A cat.")]).task
        == "[image]\nWhat is it?"
    )


def test_langchain_counts_a_call_once_and_shows_invalid_ones(read):
    message = {
        "type": "ai",
        "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}],
        "tool_calls": [{"id": "a", "name": "f", "args": {}}],
        "invalid_tool_calls": [{"id": "b", "name": "g", "args": "{oops", "error": "not JSON"}],
        "additional_kwargs": {"tool_calls": [call("f", "a"), call("g", "b", "{oops")]},
    }
    step = read([{"type": "human", "content": "?"}, message]).step(1)
    assert [(made.name, made.arguments, made.error) for made in step.calls] == [
        ("f", "{}", False),
        ("g", "{oops", True),
    ]


def test_named_speakers(read):
    history = [
        {"role": "human", "content": "Find it."},
        {"role": "Lead (thought)", "content": "Who knows?"},
        {"role": "Lead (-> Scout)", "content": "Go and look."},
        {"role": "Scout", "content": "Found."},
    ]
    steps = read({"history": history}).steps
    assert [(step.actor, step.recipient, step.thought, step.text) for step in steps] == [
        ("Lead", None, "Who knows?", ""),
        ("Lead", "Scout", "", "Go and look."),
        ("Scout", None, "", "Found."),
    ]


def test_code_that_was_run_is_a_call_and_code_that_was_shown_is_not(read):
    code = agent("Try this:\n```python\nprint(1 / 0)\n```")
    shown = read([user("?"), code, user("Thanks!")])
    assert (shown.call_count, len(shown.steps)) == (0, 2)
    (step,) = read([user("?"), code, user("exitcode: 1 (execution failed)")]).steps
    assert [(made.name, made.arguments, made.error, made.result_message) for made in step.calls] == [
        ("python", "print(1 / 0)", True, 2)
    ]


def test_code_quoted_beside_a_command_is_not_a_call(read):
    thought = "This line is wrong:\n```python\nx = 1\n```"
    reply = agent(f"THOUGHT: {thought}\n\n```bash\nls\n```")
    (step,) = read([user("?"), reply, user("<returncode>0</returncode>")]).steps
    assert (step.thought, [(made.name, made.arguments) for made in step.calls]) == (thought, [("bash", "ls")])


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        ("Error: no such user", True),
        ("SQL Error: no such table", True),
        ("Traceback (most recent call last):", True),
        ('{"error": "quota"}', True),
        ("<returncode>2</returncode>", True),
        ("错误：没有权限", True),
        ('{"error": null, "rows": 3}', False),
        ("<returncode>0</returncode>\nError: in the file that was printed", False),
        ("Error handling is described in chapter 3.", False),
        ("Standard error: 0.03", False),
        ("Tests failed: 0", False),
        ('{"build": 7, "status": "failed"}', False),
    ],
)
def test_which_results_are_errors(read, text, failed):
    assert read([user("?"), agent(None, call("f")), result(text)]).step(1).calls[0].error is failed


@pytest.mark.parametrize(
    ("wrapper", "outcome"),
    [({"reward": 0}, "failed"), ({"resolved": True}, "passed"), ({"status": "success"}, "unknown")],
)
def test_only_a_verdict_gives_an_outcome(read, wrapper, outcome):
    assert read({"traj": [user("?"), agent("!")], **wrapper}).outcome == outcome


def test_a_benchmarks_answers_and_labels_never_reach_the_run(read):
    secrets = {"ground_truth": "GOLD", "mistake_reason": "GOLD", "info": {"actions": [agent("GOLD")]}}
    assert "GOLD" not in dump_run(read({"history": [user("?"), agent("!")], **secrets}))
    assert "GOLD" not in dump_run(
        read({"expected": {"messages": [agent("GOLD")]}, "log": [user("?"), agent("!")]})
    )


def test_interleaved_sessions_are_told_apart(read_all):
    rows = [
        user("A?", session_id=1),
        user("B?", session_id=2),
        agent("b", session_id=2),
        agent("a", session_id=1),
    ]
    assert [(run.task, run.step(1).text) for run in read_all(rows)] == [("A?", "a"), ("B?", "b")]


def test_messages_that_each_have_their_own_run_id_are_one_run(read):
    assert len(read([user("?", run_id="a"), agent("x", run_id="b"), agent("y", run_id="c")]).steps) == 2
