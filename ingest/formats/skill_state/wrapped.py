"""SKILL.state inside another log: a Codex rollout's calls to ``skill_step``, or a chat's replies."""

from ...outcomes import give_result
from ...records import Call, Run, StateChange, Step
from ...state.tracking import StateTracker
from ...values import as_object, as_text, as_word, decoded, joined
from .spellings import calls_of, unwrap_reply

_TOOL = "skill_step"


def unwrap_steps(run: Run) -> None:
    """Turn each call to the tool into the patch and the action that it carries."""
    tracker = StateTracker(run)
    for step in run.steps:
        for position, call in enumerate(step.calls):
            if call.name == _TOOL and "state_patch" in as_object(decoded(call.arguments)):
                step.calls[position] = _unwrap(step, call, tracker)
                run.format = "skill-state"
    if _replies_with_patches(run):
        _unwrap_replies(run, tracker)
    tracker.finish()


def _replies_with_patches(run: Run) -> bool:
    if any(step.calls or step.state or step.parent for step in run.steps):
        return False
    replies = [step.text for step in run.steps if step.role == "agent"]
    return 2 * sum('"state_patch"' in reply for reply in replies) > len(replies)


def _unwrap_replies(run: Run, tracker: StateTracker) -> None:
    """Each reply holds a patch and an action, and the message after it is the action's result."""
    steps, run.steps, run.format = run.steps, [], "skill-state"
    for step in steps:
        call = run.steps[-1].calls[-1] if run.steps and run.steps[-1].calls else None
        if step.role != "agent" and call and call.result is None:
            give_result(call, step.text)
            call.result_message = step.message
            continue
        step.step = len(run.steps) + 1
        run.steps.append(step)
        if step.role == "agent" and "state_patch" in (reply := unwrap_reply({"reply": step.text})):
            step.thought, step.text = joined(step.thought, as_text(reply.get("reasoning"))), ""
            step.calls = calls_of(reply)
            tracker.patch(step, reply["state_patch"], None)


def _unwrap(step: Step, wrapper: Call, tracker: StateTracker) -> Call:
    request, output = as_object(decoded(wrapper.arguments)), as_object(decoded(wrapper.result))
    seen, state = as_object(output.get("observation")), output.get("state")
    call = next(iter(calls_of(request)), wrapper)
    call.id, call.result_message = wrapper.id, wrapper.result_message
    call.result = as_text(seen["result"]) if "result" in seen else wrapper.result
    call.error = wrapper.error or seen.get("status") in ("error", "failed", "rejected")
    step.thought = joined(step.thought, as_word(request.get("comment")))
    earlier = step.state
    tracker.patch(step, request["state_patch"], call.result if call.error and state is None else None)
    if isinstance(state, dict):
        tracker.record(step, state)
    if earlier and step.state:
        step.state = _combined(earlier, step.state)
    return call


def _combined(*changes: StateChange) -> StateChange:
    """Several calls of one reply are one step, with one change."""
    accepted = [change for change in changes if not change.rejected]
    return StateChange(
        text=joined(*(change.text for change in changes)),
        edits=[edit for change in accepted for edit in change.edits],
        recorded=[
            edit
            for change in accepted
            for edit in (change.edits if change.recorded is None else change.recorded)
        ],
        rejected=None if accepted else changes[-1].rejected,
    )
