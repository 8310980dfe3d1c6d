"""Conversations with a model, as APIs and plain agent loops save them."""

import json

from tests.ingest.writers.story import calls_of, lines, writes


@writes("openai-chat")
def openai(story):
    messages = [{"role": "user", "content": story.task}]
    for call_id, turn in calls_of(story):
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
    for call_id, turn in calls_of(story):
        call = {"call_id": call_id, "name": turn.tool, "arguments": json.dumps(turn.arguments)}
        output = {"type": "function_call_output", "call_id": call_id, "output": turn.result}
        items += [said(turn.thought), {"type": "function_call", **call}, output]
    return [*items, said(story.answer)]


@writes("anthropic-messages")
def anthropic(story):
    messages = [{"role": "user", "content": story.task}]
    for call_id, turn in calls_of(story):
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
    for call_id, turn in calls_of(story):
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
