"""Spans, as tracing tools export them."""

import json

from tests.ingest.writers.chats import openai
from tests.ingest.writers.story import lines, time_at, writes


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
            "start_time": time_at(start),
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
            "startTime": time_at(start),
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
            "start_time": time_at(start),
            "attributes": {
                "openinference.span.kind": "LLM",
                **flatten({"input_messages": given, "output_messages": [output]}, "llm"),
            },
        }
        for span_id, start, is_model, name, given, output in _spans(story)
        if is_model
    ]
