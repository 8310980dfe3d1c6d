"""Writes one run in every format, as each tool's documentation and real logs have it."""

import csv
import io
import json
import zipfile
from typing import NamedTuple


class Turn(NamedTuple):
    thought: str
    tool: str
    arguments: dict
    result: str


class Story(NamedTuple):
    task: str
    turns: list[Turn]
    answer: str


STORY = Story(
    "Refund order A-1042 to the card that paid for it.",
    [
        Turn("I will look the order up.", "get_order", {"id": "1042"}, "Error: no order 1042"),
        Turn("The id needs its prefix.", "get_order", {"id": "A-1042"}, "48.00 € paid by card_7731, café"),
        Turn("Now the refund.", "refund", {"id": "A-1042", "card": "card_9999"}, "Error: unknown card"),
    ],
    "The order has been refunded successfully.",
)
WRITERS = {}


def writes(format_name):
    def register(function):
        def write(story=STORY):
            content = function(story)
            if isinstance(content, bytes):
                return content
            return (content if isinstance(content, str) else json.dumps(content)).encode()

        write.format = format_name
        WRITERS[function.__name__] = write
        return function

    return register


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def _each(story):
    return [(f"call_{number}", turn) for number, turn in enumerate(story.turns)]


def _time(second):
    return f"2026-01-05T10:{second // 60:02}:{second % 60:02}+00:00"


@writes("openai-chat")
def openai(story):
    messages = [{"role": "user", "content": story.task}]
    for call_id, turn in _each(story):
        function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        messages += [
            {"role": "assistant", "content": turn.thought, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": turn.result},
        ]
    return [*messages, {"role": "assistant", "content": story.answer}]


@writes("openai-chat")
def openai_lines(story):
    return lines(openai(story))


@writes("openai-chat")
def tagged_calls(story):
    messages = [{"from": "human", "value": story.task}]
    for turn in story.turns:
        call = json.dumps({"name": turn.tool, "arguments": turn.arguments})
        messages += [
            {"from": "gpt", "value": f"{turn.thought}\n<tool_call>\n{call}\n</tool_call>"},
            {"from": "human", "value": f"<tool_response>\n{turn.result}\n</tool_response>"},
        ]
    return {"conversations": [*messages, {"from": "gpt", "value": story.answer}]}


@writes("openai-responses")
def responses(story):
    def said(text):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}

    items = [{"role": "user", "content": story.task}]
    for call_id, turn in _each(story):
        call = {"call_id": call_id, "name": turn.tool, "arguments": json.dumps(turn.arguments)}
        output = {"type": "function_call_output", "call_id": call_id, "output": turn.result}
        items += [said(turn.thought), {"type": "function_call", **call}, output]
    return [*items, said(story.answer)]


@writes("anthropic-messages")
def anthropic(story):
    messages = [{"role": "user", "content": story.task}]
    for call_id, turn in _each(story):
        call = {"type": "tool_use", "id": call_id, "name": turn.tool, "input": turn.arguments}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": turn.result}
        messages += [
            {"role": "assistant", "content": [{"type": "text", "text": turn.thought}, call]},
            {"role": "user", "content": [result]},
        ]
    return {"messages": [*messages, {"role": "assistant", "content": story.answer}]}


@writes("openai-chat")
def gemini(story):
    contents = [{"role": "user", "parts": [{"text": story.task}]}]
    for turn in story.turns:
        call = {"functionCall": {"name": turn.tool, "args": turn.arguments}}
        result = {"functionResponse": {"name": turn.tool, "response": {"result": turn.result}}}
        contents += [
            {"role": "model", "parts": [{"text": turn.thought}, call]},
            {"role": "user", "parts": [result]},
        ]
    return {"contents": [*contents, {"role": "model", "parts": [{"text": story.answer}]}]}


@writes("langgraph")
def langchain(story):
    messages = [{"type": "human", "content": story.task}]
    for call_id, turn in _each(story):
        call = {"id": call_id, "name": turn.tool, "args": turn.arguments}
        messages += [
            {"type": "ai", "content": turn.thought, "tool_calls": [call]},
            {"type": "tool", "tool_call_id": call_id, "content": turn.result},
        ]
    return {"messages": [*messages, {"type": "ai", "content": story.answer}]}


@writes("react-text")
def react(story):
    steps = "".join(
        f"Thought: {turn.thought}\nAction: {turn.tool}\nAction Input: {json.dumps(turn.arguments)}\n"
        f"Observation: {turn.result}\n"
        for turn in story.turns
    )
    return f"Question: {story.task}\n{steps}Final Answer: {story.answer}\n"


@writes("events")
def events(story):
    rows = [{"type": "task", "content": story.task}]
    for turn in story.turns:
        rows += [
            {"type": "thought", "content": turn.thought},
            {"type": "action", "tool": turn.tool, "input": turn.arguments},
            {"type": "observation", "content": turn.result},
        ]
    return lines([*rows, {"type": "final_answer", "content": story.answer}])


@writes("api-calls")
def proxy_log(story):
    messages = openai(story)
    return lines(
        {
            "request": {"messages": messages[:position]},
            "response": {"choices": [{"message": messages[position]}]},
        }
        for position in range(1, len(messages), 2)
    )


@writes("claude-code")
def claude_code(story):
    return lines(
        {
            "type": message["role"],
            "sessionId": "s1",
            "uuid": f"u{number}",
            "parentUuid": f"u{number - 1}" if number else None,
            "message": message,
        }
        for number, message in enumerate(anthropic(story)["messages"])
    )


@writes("codex")
def codex(story):
    opening = [("session_meta", {"id": "s1"}), ("event_msg", {"type": "user_message", "message": story.task})]
    rows = [*opening, *(("response_item", item) for item in responses(story))]
    return lines({"timestamp": _time(0), "type": kind, "payload": payload} for kind, payload in rows)


@writes("openhands")
def openhands_v0(story):
    events = [{"source": "user", "action": "message", "args": {"content": story.task}}]
    for turn in story.turns:
        action = {"source": "agent", "action": turn.tool, "args": {**turn.arguments, "thought": turn.thought}}
        result = {"observation": turn.tool, "cause": len(events), "content": turn.result, "extras": {}}
        events += [action, {"source": "agent", **result}]
    events.append({"source": "agent", "action": "message", "args": {"content": story.answer}})
    return {"history": [{"id": number, **event} for number, event in enumerate(events)]}


@writes("openhands")
def openhands_v1(story):
    def said(source, role, text):
        return {
            "kind": "MessageEvent",
            "source": source,
            "llm_message": {"role": role, "content": blocks(text)},
        }

    def blocks(text):
        return [{"type": "text", "text": text}]

    events = [said("user", "user", story.task)]
    for call_id, turn in _each(story):
        link = {"tool_name": turn.tool, "tool_call_id": call_id}
        call = {"id": call_id, "name": turn.tool, "arguments": json.dumps(turn.arguments)}
        seen = {"content": blocks(turn.result)}
        events += [
            {
                "kind": "ActionEvent",
                "source": "agent",
                "thought": blocks(turn.thought),
                "tool_call": call,
                **link,
            },
            {"kind": "ObservationEvent", "source": "environment", "observation": seen, **link},
        ]
    return lines([*events, said("agent", "assistant", story.answer)])


@writes("atif")
def atif(story):
    steps = [
        {
            "source": "agent",
            "message": turn.thought,
            "tool_calls": [
                {"tool_call_id": call_id, "function_name": turn.tool, "arguments": turn.arguments}
            ],
            "observation": {"results": [{"source_call_id": call_id, "content": turn.result}]},
        }
        for call_id, turn in _each(story)
    ]
    steps = [{"source": "user", "message": story.task}, *steps, {"source": "agent", "message": story.answer}]
    steps = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {
        "schema_version": "ATIF-v1.7",
        "session_id": "s1",
        "agent": {"name": "a", "version": "1"},
        "steps": steps,
    }


@writes("swe-agent")
def swe_agent(story):
    entries = [
        {"thought": turn.thought, "action": turn.tool, "observation": turn.result} for turn in story.turns
    ]
    entries.append({"thought": story.answer, "action": "", "observation": ""})
    info = {"exit_status": "submitted"}
    return {"environment": "main", "trajectory": entries, "history": openai(story), "info": info}


@writes("mini-swe-agent")
def mini_swe_agent(story):
    info = {"exit_status": "Submitted"}
    return {"trajectory_format": "mini-swe-agent-1.1", "info": info, "messages": openai(story)}


def _flat_calls(story, name_key, id_key):
    messages = openai(story)
    for message in messages:
        for call in message.get("tool_calls", []):
            function = call.pop("function")
            call.update({name_key: function["name"], "arguments": json.loads(function["arguments"])})
        if "tool_call_id" in message:
            message[id_key] = message.pop("tool_call_id")
    return messages


@writes("inspect")
def inspect_json(story):
    messages = _flat_calls(story, "function", "tool_call_id")
    sample = {"id": 1, "epoch": 1, "input": story.task, "target": "GOLD", "messages": messages}
    return {"status": "success", "eval": {"model": "m"}, "plan": {}, "samples": [sample]}


@writes("inspect")
def inspect_eval(story):
    log, data = inspect_json(story), io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1_epoch_1.json", json.dumps(log.pop("samples")[0]))
        archive.writestr("_journal/start.json", json.dumps(log))
    return data.getvalue()


@writes("tau2-bench")
def tau2(story):
    simulation = {
        "task_id": "1",
        "termination_reason": "user_stop",
        "messages": _flat_calls(story, "name", "id"),
    }
    return {"info": {}, "tasks": [{"id": "1", "evaluation_criteria": "GOLD"}], "simulations": [simulation]}


@writes("smolagents")
def smolagents(story):
    messages = openai(story)
    steps = [
        {"model_output": said["content"], "tool_calls": said["tool_calls"], "observations": result["content"]}
        for said, result in zip(messages[1::2], messages[2::2], strict=False)
    ]
    steps = [{"step_number": n, **step} for n, step in enumerate([*steps, {"model_output": story.answer}], 1)]
    return [{"task": story.task, "task_images": None}, *steps]


def _spans(story):
    """(id, start, is a model call, name, input, output), last first, as spans are not written in order."""
    messages, spans = openai(story), []
    for number, turn in enumerate([*story.turns, None]):
        position = 2 * number + 1
        spans.append((f"m{number}", position, True, "chat", messages[:position], messages[position]))
        if turn:
            spans.append((f"t{number}", position + 1, False, turn.tool, turn.arguments, turn.result))
    return spans[::-1]


@writes("langsmith")
def langsmith(story):
    return lines(
        {
            "id": span_id,
            "trace_id": "t",
            "name": name,
            "run_type": "llm" if is_model else "tool",
            "start_time": _time(start),
            "inputs": {"messages": given} if is_model else given,
            "outputs": {"choices": [{"message": output}]} if is_model else {"output": output},
        }
        for span_id, start, is_model, name, given, output in _spans(story)
    )


@writes("langfuse")
def langfuse(story):
    observations = [
        {
            "id": span_id,
            "type": "GENERATION" if is_model else "TOOL",
            "name": name,
            "startTime": _time(start),
            "input": json.dumps(given),
            "output": json.dumps(output),
        }
        for span_id, start, is_model, name, given, output in _spans(story)
    ]
    return {"id": "t", "input": None, "observations": observations}


def _genai(is_model, name, given, output):
    if is_model:
        messages = {
            "gen_ai.input.messages": json.dumps(given),
            "gen_ai.output.messages": json.dumps([output]),
        }
        return {"gen_ai.operation.name": "chat", **messages}
    call = {"gen_ai.tool.call.arguments": json.dumps(given), "gen_ai.tool.call.result": output}
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **call}


@writes("otel")
def otlp(story):
    spans = [
        {
            "traceId": "ab",
            "spanId": span_id,
            "name": span[1],
            "startTimeUnixNano": str((1767607200 + start) * 10**9),
            "attributes": [
                {"key": key, "value": {"stringValue": text}} for key, text in _genai(*span).items()
            ],
        }
        for span_id, start, *span in _spans(story)
    ]
    return lines({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in spans)


@writes("otel")
def jaeger(story):
    spans = [
        {
            "traceID": "ab",
            "spanID": span_id,
            "operationName": span[1],
            "startTime": (1767607200 + start) * 10**6,
            "tags": [{"key": key, "type": "string", "value": text} for key, text in _genai(*span).items()],
        }
        for span_id, start, *span in _spans(story)
    ]
    return {"data": [{"traceID": "ab", "spans": spans}]}


@writes("otel")
def openinference_without_tool_spans(story):
    def flatten(value, name):
        if isinstance(value, str):
            return {name: value}
        inner = {"messages": "message", "calls": "tool_call"}.get(name.rpartition("_")[2])
        items = (
            value.items()
            if isinstance(value, dict)
            else [(f"{n}.{inner}", item) for n, item in enumerate(value)]
        )
        return {key: text for part, item in items for key, text in flatten(item, f"{name}.{part}").items()}

    return [
        {
            "name": name,
            "context": {"trace_id": "ab", "span_id": span_id},
            "start_time": _time(start),
            "attributes": {
                "openinference.span.kind": "LLM",
                **flatten({"input_messages": given, "output_messages": [output]}, "llm"),
            },
        }
        for span_id, start, is_model, name, given, output in _spans(story)
        if is_model
    ]


def _records(story):
    rows = [
        (story.task, turn.thought, turn.tool, json.dumps(turn.arguments), turn.result, "")
        for turn in story.turns
    ]
    names = ("task", "thought", "tool", "arguments", "result", "text")
    return [dict(zip(names, row, strict=True)) for row in [*rows, (story.task, "", "", "", "", story.answer)]]


@writes("step-records")
def step_records(story):
    return lines(_records(story))


@writes("table")
def comma_separated(story, delimiter=","):
    rows, text = _records(story), io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@writes("table")
def tab_separated(story):
    return comma_separated(story, "\t")


@writes("table")
def parquet(story):
    import pyarrow.parquet

    data = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_records(story)), data)
    return data.getvalue()


@writes("trajdebug")
def native(story):
    steps = [
        {
            "thought": turn.thought,
            "calls": [{"name": turn.tool, "arguments": turn.arguments, "result": turn.result}],
        }
        for turn in story.turns
    ]
    return {"trajdebug": 1, "task": story.task, "steps": [*steps, {"text": story.answer}]}


BINARY = ("inspect_eval", "parquet")
TEXT = [name for name in WRITERS if name not in BINARY]
JSON = [name for name in TEXT if WRITERS[name]()[:1] in b"[{"]
JSON_LINES = [name for name in JSON if WRITERS[name]().endswith(b"\n")]
