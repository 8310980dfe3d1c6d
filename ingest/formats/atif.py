"""ATIF, Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator

from ..chat import (
    Message,
    Result,
    Transcript,
    answer_together,
    content_text,
    parse_calls,
    parse_tools,
    parse_usage,
    resolve_text_calls,
)
from ..files.source import Source
from ..outcomes import is_error_flag, outcome_of
from ..records import Call, Run
from ..values import Object, Row, as_object, as_text, as_time, as_word, decoded, dig, first, joined, objects

_TASK_OPENS, _TASK_CLOSES = "\nTask Description:\n", "\nCurrent terminal state:"


def is_document(value: Object) -> bool:
    return as_word(value.get("schema_version")).upper().startswith("ATIF") and "steps" in value


def read_document(document: Row, source: Source) -> Iterator[Run]:
    agent = as_object(document.value.get("agent"))
    run = Run(
        model=as_word(agent.get("model_name")) or None,
        tools=parse_tools(agent.get("tool_definitions")),
        outcome=outcome_of({**as_object(document.value.get("extra")), **document.value}),
    )
    transcript = Transcript(source, run)
    _add_trajectory(document, transcript)
    before, opens, after = run.task.partition(_TASK_OPENS)
    if opens:
        run.instructions, run.task = (
            joined(run.instructions, before.strip()),
            after.partition(_TASK_CLOSES)[0].strip(),
        )
    _set_aside_late_calls(run)
    if continued := as_word(document.value.get("continued_trajectory_ref")):
        run.warnings.append(f"the run continues in {continued}, which is a run of its own")
    yield transcript.finish()


def _set_aside_late_calls(run: Run) -> None:
    """Harbor appends the calls that got no result. Such a step is a notice, not the agent's last act."""
    latest, late = None, []
    for step in run.steps:
        if step.time is None or step.parent:
            continue
        if latest and step.time < latest and step.calls and all(call.result is None for call in step.calls):
            step.role = "environment"
            late.append(str(step.step))
        latest = max(latest or step.time, step.time)
    if late:
        run.warnings.append(f"steps listed later than their calls, which got no result: {', '.join(late)}")


def _add_trajectory(document: Row, transcript: Transcript) -> None:
    embedded = {
        as_text(first(as_object(row.value), "trajectory_id", "session_id")): row
        for row in document.child("subagent_trajectories").items()
    }
    handed_over: list[str] = []
    for index, row in enumerate(document.child("steps").items()):
        raw = as_object(row.value)
        message = _message(raw, transcript)
        if raw.get("is_copied_context") and (transcript.run.task or message.role == "agent"):
            transcript.skip("copied context", "repeated from an earlier part of the run")
            handed_over.append(message.text)
            continue
        message.index = None if transcript.parent else index
        if message.role == "agent":
            message.observation, handed_over = joined(*handed_over), []
        transcript.take(message, row)
        results = objects(dig(raw, "observation", "results"))
        for reference in (
            item for result in results for item in objects(result.get("subagent_trajectory_ref"))
        ):
            if child := embedded.pop(as_text(first(reference, "trajectory_id", "session_id")), None):
                _add_child(child, transcript)
            else:
                transcript.skip("sub-agent", "pointing to other files")
    for child in embedded.values():
        _add_child(child, transcript)


def _add_child(child: Row, transcript: Transcript) -> None:
    name = as_word(dig(child.value, "agent", "name")) or "sub-agent"
    _add_trajectory(child, transcript.branch(name, transcript.last))


def _message(raw: Object, transcript: Transcript) -> Message:
    source = raw.get("source")
    message = Message(
        "user" if source == "user" else "system" if source == "system" else "agent",
        content_text(raw.get("message")),
        as_word(raw.get("reasoning_content")),
        calls=parse_calls(raw.get("tool_calls")),
        usage=parse_usage(raw.get("metrics")),
        time=as_time(raw.get("timestamp")),
        model=as_word(raw.get("model_name")),
    )
    results = [_result(result) for result in objects(dig(raw, "observation", "results"))]
    if message.role == "agent" and results and not message.calls:
        _find_commands(message, transcript.run.instructions)
    shared = joined(*(result.text for result in results))
    if not message.calls:
        message.results = [Result(shared)] if shared else []
    elif results and len(results) != len(message.calls) and not any(result.id for result in results):
        answer_together(message.calls, shared)
    else:
        message.results = results
    return message


def _result(raw: Object) -> Result:
    flag = first({**as_object(raw.get("extra")), **raw}, "is_error", "tool_result_is_error", "error")
    return Result(
        content_text(raw.get("content")),
        as_text(raw.get("source_call_id")) or None,
        error=is_error_flag(flag) or None,
    )


def _find_commands(message: Message, instructions: str) -> None:
    """A step with an observation and no tool calls wrote its commands into the message."""
    reply = as_object(decoded(message.text))
    if "commands" not in reply:
        resolve_text_calls([message], instructions, assume=True)
        return
    keys = [as_text(command.get("keystrokes")).rstrip("\n") for command in objects(reply["commands"])]
    message.calls = [Call(name="bash", arguments=typed) for typed in keys]
    if reply.get("task_complete") is True:
        message.calls.append(Call(name="mark_task_complete"))
    message.thought = joined(message.thought, as_word(reply.get("analysis")), as_word(reply.get("plan")))
    message.text = ""
