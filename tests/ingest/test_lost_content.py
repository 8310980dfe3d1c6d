"""Parts of logs that are easily lost, and the warning when a general reader does lose some."""

import json

import pytest

ASK = {"role": "user", "content": "Count the rows."}


def test_a_general_reader_warns_of_calls_that_it_did_not_place(read):
    reply = {"role": "assistant", "content": "Done.", "did": [{"name": "count", "args": {"file": "a.csv"}}]}
    assert "MISREAD: it holds calls that are in no step (count)" in read([ASK, reply]).warnings[0]


def test_a_general_reader_warns_when_most_of_the_text_is_lost(read):
    reply = {"role": "assistant", "content": "Done.", "work": "I looked at the file. " * 100}
    assert "99% of its text is in no step" in read([ASK, reply]).warnings[0]
    assert read([ASK, {"role": "assistant", "content": reply["work"], "copy": reply["work"]}]).warnings == []


def langfuse(**fields):
    return {
        "observations": [{"id": "1", "type": "GENERATION", "startTime": "2026-01-01T00:00:00Z", **fields}]
    }


@pytest.mark.parametrize(
    "details",
    [
        {"input": 10, "input_cached_tokens": 90, "output": 5, "output_reasoning_tokens": 15, "total": 120},
        {"input": 100, "input_cache_read": 90, "output": 20, "output_reasoning": 15, "total": 120},
        {
            "input": 4,
            "cache_read_input_tokens": 90,
            "cache_creation_input_tokens": 6,
            "output": 20,
            "total": 24,
        },
    ],
)
def test_langfuse_counts_cached_and_reasoning_tokens_once(read, details):
    usage = read(langfuse(input=[ASK], output="41", usageDetails=details)).step(1).usage
    assert (usage.prompt, usage.completion, usage.cached) == (100, 20, 90)


def test_a_langfuse_download_without_content_says_so(read):
    assert "has its input or output" in read(langfuse()).warnings[0]


def any_value(value):
    if isinstance(value, dict):
        return {
            "kvlistValue": {"values": [{"key": key, "value": any_value(it)} for key, it in value.items()]}
        }
    return (
        {"arrayValue": {"values": list(map(any_value, value))}}
        if isinstance(value, list)
        else {"stringValue": value}
    )


@pytest.mark.parametrize("with_spans", [True, False])
def test_otel_messages_are_read_from_log_records(read, with_spans):
    calls = {"tool_calls": [{"id": "c1", "function": {"name": "count", "arguments": "{}"}}]}
    events = [
        ("1", "user.message", {"content": ASK["content"]}),
        ("1", "choice", {"message": calls}),
        ("2", "user.message", {"content": ASK["content"]}),
        ("2", "assistant.message", calls),
        ("2", "tool.message", {"id": "c1", "content": "41"}),
        ("2", "choice", {"message": {"content": "It has 41."}}),
    ]
    records = [
        {
            "timeUnixNano": "1",
            "traceId": "t",
            "spanId": span,
            "eventName": f"gen_ai.{name}",
            "body": any_value(body),
        }
        for span, name, body in events
    ]
    spans = [{"traceId": "t", "spanId": span, "name": "chat", "startTimeUnixNano": "1"} for span in "12"]
    batches = [{"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}]
    batches += [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}] * with_spans
    run = read("\n".join(map(json.dumps, batches)))
    assert (run.task, run.step(1).calls[0].result, run.step(2).text) == (ASK["content"], "41", "It has 41.")


def test_a_trace_without_model_spans_keeps_the_agents_answer(read):
    def span(name, kind, given, output):
        attributes = {"openinference.span.kind": kind, "input.value": given, "output.value": output}
        return {
            "name": name,
            "span_id": name,
            "parent_id": "agent",
            "start_time": 1,
            "attributes": attributes,
        }

    run = read([span("agent", "AGENT", ASK["content"], "It has 41."), span("Bash", "TOOL", "wc -l", "41")])
    assert (run.task, run.step(1).calls[0].result, run.step(2).text) == (ASK["content"], "41", "It has 41.")


def test_openhands_keeps_added_context_and_calls_made_over_acp(read):
    acp = {"kind": "ACPToolCallEvent", "tool_call_id": "c1", "title": "wc -l", "tool_kind": "execute"}
    events = [
        {
            "kind": "SystemPromptEvent",
            "system_prompt": {"text": "Help."},
            "dynamic_context": {"text": "Use uv."},
        },
        {
            "kind": "MessageEvent",
            "llm_message": ASK,
            "extended_content": [{"type": "text", "text": "Be brief."}],
        },
        {**acp, "status": "in_progress"},
        {**acp, "status": "failed", "raw_output": "no wc"},
    ]
    run = read([{"source": "agent", **event} for event in events])
    assert run.instructions == "Help.\nUse uv.\nBe brief."
    assert [(call.result, call.error) for step in run.steps for call in step.calls] == [("no wc", True)]
    asked = {"source": "user", "action": "message", "args": ASK}
    recalled = {"source": "environment", "observation": "recall", "extras": {"repo_instructions": "Use uv."}}
    assert read([asked, recalled]).instructions == "Use uv."


TEXT = """Task: Close the ticket.
Thought: Look it up.
State Patch: {"ticket": "open"}
Action: get[7]
Observation: Ticket 7
Task: replace the lamp
Thought: Close it.
Action: close[7]
Observation: id: 7
Status: failed
"""


def test_a_text_log_keeps_its_patches_and_the_labels_inside_its_results(read):
    run = read(TEXT)
    assert [step.calls[0].result for step in run.steps] == [
        "Ticket 7\nTask: replace the lamp",
        "id: 7\nStatus: failed",
    ]
    assert (run.step(1).thought, run.step(1).state.edits[0].value, run.outcome) == (
        "Look it up.",
        "open",
        "unknown",
    )


@pytest.mark.parametrize("ending", ["\nStatus: failed", "Final Answer: Closed.\nStatus: failed"])
def test_a_closing_status_is_the_verdict(read, ending):
    assert read(TEXT + ending).outcome == "failed"
