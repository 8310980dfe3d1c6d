"""Something that the task asked for is not there: where did the work on it end?"""

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.quotes import cite, code_span, quote_action
from trajdebug.diagnosis.backtrace.garbling import breakdown, lost_to_garbling
from trajdebug.diagnosis.backtrace.names import Complaint, Name
from trajdebug.diagnosis.backtrace.wording import claim_of_success, closing, falls_silent, traced
from trajdebug.diagnosis.findings import CLEAR, PROOF, Finding


def why_absent(context: Context, name: Name) -> Finding | None:
    complaint, thing, mangled = name.complaint, code_span(name.text), context.shared(garbled)
    mentions = [
        call
        for call in context.shared(attempts)
        if name.is_in(call.call.arguments) and call.call.result is not None
    ]
    makers = [
        call
        for call in mentions
        if (mangled[call].meant_to_act if call in mangled else call.effect != "read")
    ]
    if not makers:
        is_there = any(
            call.shows_file and call.output and not call.failed for call in mentions if call not in mangled
        )
        if is_there or not name.is_in(context.run.task):
            return None
        return never_made(context, complaint, f"The task calls for {thing}, and no step made it.")
    last = _last_try(context, name, makers[-1])
    if last in mangled:
        return lost_to_garbling(context, complaint, last, aside=f", the last to work on {thing},")
    if not last.failed and (context.shared(breakdown) or falls_silent(context)):
        unfinished = f"The last change towards {thing} is at step {last.step}."
        return never_made(context, complaint, unfinished)
    if last.failed:
        story = f"Step {last.step}, the last to work on {thing}, failed with {cite(last.complaint)}."
        cause = "finishes although the step that makes a required result failed"
        advice = (
            "When the step that makes a required result fails, fix it and run it again until that exists."
        )
    else:
        target = f" It wrote {code_span(last.resources[0])}." if last.resources else ""
        story = f"Step {last.step} is the last to deal with {thing}, and did not leave it in place.{target}"
        cause = "finishes without checking that a required result exists"
        advice = "Before finishing, check that each thing that the task asks for is there, at its exact path."
    return traced(
        "never_made",
        last.quote(name.base),
        complaint.quote,
        story,
        complaint.sentence,
        closing(context, last.step),
        object=name.text,
        cause=cause,
        advice=advice,
        strength=0.85 if last.failed else CLEAR,
    )


def _last_try(context: Context, name: Name, maker: Attempt) -> Attempt:
    """Where a step wrote a script that would make the thing, the last run of that script."""
    if maker.failed or not maker.resources or name.is_in(maker.resources[0]):
        return maker
    script = Name(maker.resources[0], name.complaint)
    later = (call for call in reversed(context.shared(attempts)) if call.step > maker.step)
    return next((call for call in later if script.is_in(call.command or "") and not call.shows_file), maker)


def never_made(context: Context, complaint: Complaint, absence: str) -> Finding:
    if first := context.shared(breakdown):
        return lost_to_garbling(context, complaint, first, absence)
    turns = context.agent_steps
    action = next((step for step in reversed(turns) if step.text or step.calls), turns[-1])
    claim, silent = claim_of_success(context, 0), falls_silent(context)
    return traced(
        "never_made",
        quote_action(action),
        complaint.quote,
        absence,
        claim or silent or f"The run ends at step {action.step} on {cite(quote_action(action))}.",
        complaint.sentence,
        object="the result asked for",
        cause="reports work as done that it never did"
        if claim
        else "stops before making what the task asks for",
        advice="Write a first version of each required result early, and do not end a turn until it exists.",
        strength=CLEAR if claim or silent else PROOF,
    )
