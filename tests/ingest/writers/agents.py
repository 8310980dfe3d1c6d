"""The logs of coding agents, agent libraries and evaluation harnesses."""

import io
import json
import zipfile

from tests.ingest.writers.chats import anthropic, openai, responses
from tests.ingest.writers.story import calls_of, lines, time_at, writes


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
    return lines({"timestamp": time_at(0), "type": kind, "payload": payload} for kind, payload in rows)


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
    for call_id, turn in calls_of(story):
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
        for call_id, turn in calls_of(story)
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
