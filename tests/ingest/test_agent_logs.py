"""What is particular to each tool's log: split replies, forks, sub-agents, crashes."""

import json
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
import zstandard

from tests.ingest.writers import STORY, WRITERS, agents, lines, traces
from trajdebug.ingest import dump_run, read_runs

RECORDED = Path(__file__).with_name("recorded")


def rows_of(name):
    return [json.loads(line) for line in WRITERS[name]().splitlines()]


def claude_row(uuid, parent, role, content, session="s1", **more):
    message = {"role": role, "content": content}
    if role == "assistant":
        message |= {
            "id": more.pop("reply", uuid),
            "type": "message",
            "usage": {"input_tokens": 9, "output_tokens": 2},
        }
    return {
        "type": role,
        "uuid": uuid,
        "parentUuid": parent,
        "sessionId": session,
        "message": message,
        **more,
    }


def use(call_id, name="Read", **arguments):
    return [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]


def answer(call_id, text):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": text}]


def test_a_reply_over_several_rows_is_one_step_with_its_tokens_counted_once(read):
    rows = [
        claude_row("1", None, "user", "Read both."),
        claude_row("2", "1", "assistant", [{"type": "text", "text": "Reading."}], reply="m"),
        claude_row("3", "2", "assistant", use("a"), reply="m"),
        claude_row("4", "3", "user", answer("a", "A")),
        claude_row("5", "4", "assistant", use("b"), reply="m"),
        claude_row("6", "5", "user", answer("b", "B")),
    ]
    (step,) = read(lines(rows)).steps
    assert (step.text, [call.result for call in step.calls], step.usage.prompt) == ("Reading.", ["A", "B"], 9)


def test_claude_code_sub_agents_are_nested_under_their_calls(read):
    rows = [
        claude_row("1", None, "user", "Go."),
        claude_row("2", "1", "assistant", use("a", "Task", prompt="Left", subagent_type="scout")),
        claude_row("3", "2", "assistant", use("b", "Task", prompt="Right")),
        claude_row("4", None, "user", "Left", isSidechain=True),
        claude_row("5", "4", "assistant", "Nothing left.", isSidechain=True),
    ]
    step = read(lines(rows)).step(3)
    assert (step.actor, step.parent, step.text) == ("scout", 1, "Nothing left.")


def test_slash_commands(read):
    rows = [
        claude_row("1", None, "user", "<command-name>/clear</command-name>"),
        claude_row("2", "1", "user", "<local-command-stdout></local-command-stdout>"),
        claude_row(
            "3", "2", "user", "<command-name>/fix</command-name><command-args>the build</command-args>"
        ),
        claude_row("4", "3", "user", "Fix what the user names.", isMeta=True),
        claude_row("5", "4", "assistant", "Fixed."),
    ]
    run = read(lines(rows))
    assert (run.task, run.instructions, len(run.steps)) == ("the build", "Fix what the user names.", 1)


def test_a_claude_code_fork_is_one_run_with_each_row_once(read):
    parent = rows_of("claude_code")
    fork = read(lines([*parent, *parent[:2], claude_row("x", "u7", "user", "Try again.", session="s2")]))
    assert (fork.call_count, fork.steps[-1].text) == (3, "Try again.")
    assert fork.id != read(lines(parent)).id
    assert "steps 1 to 4 come from the session that this one continues" in fork.warnings


def test_a_codex_fork_is_one_run_and_totals_written_twice_count_once(read):
    def tokens(total):
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": 70}}
        return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}

    parent = rows_of("codex")
    header = {"type": "session_meta", "payload": {"id": "s2", "forked_from_id": "s1"}}
    run = read(lines([header, *parent[:5], tokens(70), *parent[5:8], tokens(70), *parent[8:]]))
    assert (run.call_count, [step.usage.prompt for step in run.steps if step.usage]) == (3, [70])
    assert "fork" in run.warnings[0]


@pytest.mark.parametrize("name", ["claude_code", "codex"])
def test_sessions_joined_into_one_file_are_separate_runs(read_all, name):
    second = (
        WRITERS[name]()
        .replace(b'"s1"', b'"s2"')
        .replace(b'Uuid": "u', b'Uuid": "v')
        .replace(b'id": "u', b'id": "v')
    )
    assert [run.call_count for run in read_all(WRITERS[name]() + second)] == [3, 3]


def test_codex_exec_stream(read):
    item = {"type": "command_execution", "command": "make", "aggregated_output": "no rule", "exit_code": 2}
    rows = [
        {"type": "thread.started", "thread_id": "t"},
        {"type": "item.started", "item": item},
        {"type": "item.completed", "item": item},
        {"type": "turn.failed", "error": {"message": "stream closed"}},
    ]
    run = read(lines(rows))
    assert [(call.arguments, call.error) for call in run.step(1).calls] == [("make", True)]
    assert run.step(2).error == "stream closed"


def test_atif_embedded_sub_agents_and_copied_context(read):
    log, child = (
        agents.atif(STORY),
        {**agents.atif(STORY), "trajectory_id": "k", "agent": {"name": "helper"}},
    )
    log["steps"][1]["is_copied_context"] = True
    log["steps"][2]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "k"}]
    run = read({**log, "subagent_trajectories": [child]})
    assert [(step.actor, step.parent) for step in run.steps] == [
        ("assistant", None),
        *[("helper", 1)] * 4,
        *[("assistant", None)] * 2,
    ]


@pytest.mark.parametrize(("second", "role"), [(10, "environment"), (30, "agent")])
def test_an_unanswered_call_that_atif_lists_out_of_its_time_is_not_the_agents_last_act(read, second, role):
    write = {"tool_call_id": "w", "function_name": "Write", "arguments": {"path": "a.py"}}
    steps = [
        {"source": "user", "message": "Write a.py."},
        {"source": "agent", "message": "Done.", "timestamp": "2026-01-05T10:00:20Z"},
        {"source": "agent", "tool_calls": [write], "timestamp": f"2026-01-05T10:00:{second}Z"},
    ]
    run = read({"schema_version": "ATIF-v1.2", "steps": steps})
    assert [(step.role, len(step.calls)) for step in run.steps] == [("agent", 0), (role, 1)]
    assert bool(run.warnings) == (role == "environment")


def test_a_model_call_that_failed_has_a_step(read):
    rows = rows_of("langsmith")
    rows[0] |= {"outputs": None, "error": "RateLimitError"}
    step = read(lines(rows)).step(4)
    assert (step.text, step.error) == ("", "RateLimitError")


def test_a_run_that_crashed_before_any_reply_has_failed(read):
    log = agents.mini_swe_agent(STORY)
    log["messages"][1:] = [{"role": "exit", "content": "the provider timed out"}]
    run = read({**log, "info": {"exit_status": "Timeout"}})
    assert (run.outcome, [step.error for step in run.steps]) == ("failed", ["the provider timed out"])


def test_flattened_messages_are_sorted_by_number(read):
    story = STORY._replace(turns=[STORY.turns[1]._replace(result=f"result {n}") for n in range(12)])
    spans = traces.openinference_without_tool_spans(story)
    run = read(json.dumps(spans, sort_keys=True))
    assert [call.result for step in run.steps for call in step.calls] == [turn.result for turn in story.turns]


def test_a_trace_with_no_agent_in_it_says_so(read_all):
    (error,) = read_all([{"name": "GET /", "span_id": "1", "trace_id": "2", "start_time": 1}])
    assert "no span is a model or tool call" in error.cause


@pytest.mark.parametrize("path", sorted(set(RECORDED.glob("*-*.*"))), ids=lambda path: path.name)
def test_logs_written_by_the_real_libraries(path):
    (run,) = read_runs(path)
    lookups = [
        call for step in run.steps for call in step.calls if "count_crates" in call.name + call.arguments
    ]
    assert [("b7" in call.arguments, call.error) for call in lookups] == [(True, True), (False, False)]
    assert "12 crates" in lookups[1].result
    assert run.task == ("" if "updates" in path.name else "How many crates are in bay B7?")
    assert len(run.steps) == (5 if "sub-agent" in path.name else 3)


def test_inspect_nests_an_agent_used_as_a_tool_and_hides_the_target():
    (run,) = read_runs(RECORDED / "inspect-sub-agent.json")
    assert [step.parent for step in run.steps] == [None, 1, 1, 1, None]
    assert (run.outcome, run.step(1).usage.prompt, run.tools[0].name) == ("failed", 40, "clerk")
    assert "thirteen" not in dump_run(run.model_copy(update={"failure": None}))
    assert run.failure.expected_answers == ["thirteen"]


def test_openhands_events_saved_a_file_each_are_one_run(read, tmp_path):
    (folder := tmp_path / "conversation/events").mkdir(parents=True)
    for number, event in enumerate(rows_of("openhands_v1")):
        (folder / f"event-{number:05}-5ab{9 - number}.json").write_text(json.dumps(event, indent=2))
    archive = shutil.make_archive(tmp_path / "download", "zip", folder.parent)
    for path in (folder.parent, archive):
        assert [run.id for run in read_runs(path)] == [read(WRITERS["openhands_v1"]()).id]


def test_an_inspect_entry_in_several_zstandard_frames(read, tmp_path):
    sample = json.dumps(agents.inspect_json(STORY)["samples"][0]).encode()
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr(
            "samples/1_epoch_1.json", zstandard.compress(sample[:99]) + zstandard.compress(sample[99:])
        )
        archive.writestr("_journal/start.json", "{}")
    data = bytearray((tmp_path / "log.eval").read_bytes())
    # zipfile cannot write this method, so set it and the true size in the first directory entry.
    entry = data.index(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, 93)
    struct.pack_into("<I", data, entry + 24, len(sample))
    assert read(bytes(data)).call_count == 3


def test_references_to_other_files_are_never_followed(tmp_path):
    (tmp_path / "secret.json").write_bytes(WRITERS["atif"](STORY._replace(answer="SECRET")))
    (tmp_path / "run").mkdir()
    (tmp_path / "run/log.json").write_text(
        json.dumps({**agents.atif(STORY), "continued_trajectory_ref": "../secret.json"})
    )
    (run,) = read_runs(tmp_path / "run")
    assert "SECRET" not in dump_run(run) and "../secret.json" in run.warnings[0]


def test_a_sub_agent_is_nested_even_when_its_span_is_not_below_the_tools(read):
    def span(name, parent, start, end, **attributes):
        fields = {f"gen_ai.{key.replace('_', '.')}": value for key, value in attributes.items()}
        times = {"start_time": 1767607200 + start, "end_time": 1767607200 + end}
        return {
            "name": name,
            "span_id": name,
            "trace_id": "t",
            "parent_id": parent,
            **times,
            "attributes": fields,
        }

    def reply(**message):
        return {"operation_name": "chat", "output_messages": json.dumps([{"role": "assistant", **message}])}

    spans = [
        span("lead", None, 0, 9, operation_name="invoke_agent"),
        span("m1", "lead", 1, 2, **reply(content=None, tool_calls=[{"id": "a", "name": "ask"}])),
        span("ask", "lead", 3, 7, operation_name="execute_tool", tool_call_result="Blue."),
        span("expert", None, 4, 6, operation_name="invoke_agent"),
        span("m2", "expert", 5, 6, **reply(content="Blue.")),
    ]
    run = read(spans)
    assert [(step.actor, step.parent) for step in run.steps] == [("lead", None), ("expert", 1)]
    assert run.step(1).calls[0].result == "Blue."


def test_printed_messages_copied_with_the_terminals_padding(read):
    text = (RECORDED / "langchain-pretty.txt").read_text()
    call = read(text.replace("\n", "   \n")).step(2).calls[0]
    assert (call.arguments, call.result) == ('{"bay": "B7"}', "12 crates")
