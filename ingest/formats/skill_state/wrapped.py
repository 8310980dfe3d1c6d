"""SKILL.state inside another log, such as a Codex rollout, where each call is one ``skill_step``."""

from ...records import Call, Run, StateChange, Step
from ...state.tracking import StateTracker
from ...values import as_object, as_text, as_word, decoded, joined
from .spellings import calls_of

_TOOL = "skill_step"


def unwrap_steps(run: Run) -> None:
    """Turn each call to the tool into the patch and the action that it carries."""
    tracker = StateTracker(run)
    for step in run.steps:
        for position, call in enumerate(step.calls):
            if call.name == _TOOL and "state_patch" in as_object(decoded(call.arguments)):
                step.calls[position] = _unwrap(step, call, tracker)
                run.format = "skill-state"
    tracker.finish()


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
