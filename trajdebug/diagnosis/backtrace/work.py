"""Failing tests, or a person's complaint: which step made what they name, or why was it never made?"""

from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled, is_crippling
from trajdebug.analysis.prohibitions import programs_of
from trajdebug.analysis.quotes import cite, quote_action, quote_words
from trajdebug.diagnosis.backtrace import edits
from trajdebug.diagnosis.backtrace.names import Complaint, Name, complaints, names
from trajdebug.diagnosis.backtrace.patch import Edit, handed_in, hunk_of, took_effect
from trajdebug.diagnosis.backtrace.wording import claim_of_success, code, traced
from trajdebug.diagnosis.detectors.garbled import ADVICE, CAUSE, extent
from trajdebug.diagnosis.findings import CLEAR, PROOF, Finding
from trajdebug.ingest import Failure

_MOST_NAMES = 12


def trace(context: Context, failure: Failure) -> Iterator[Finding]:
    found = complaints(failure)
    followed = (_follow(context, name) for name in names(context, found)[:_MOST_NAMES])
    if finding := next(filter(None, followed), None) or _unnamed(context, found):
        yield finding


def author(context: Context, name: Name) -> Attempt | None:
    """The first call to run a program that was ruled out, else the last to write what is named."""
    if name.is_program:
        return next(call for call in context.shared(attempts) if name.text in programs_of(call))
    took = [
        call
        for call in context.shared(took_effect)
        if name.is_in(call.call.arguments) and not (name.complaint.test and _changes_only_tests(call))
    ]
    return next((call for call in took if any(map(name.is_in, call.resources))), next(iter(took), None))


def objected_to(name: Name, call: Attempt) -> Finding:
    """What a person's words name, at the call that ran or wrote it."""
    file = next(filter(name.is_in, call.resources), next(iter(call.resources), ""))
    if name.is_program:
        deed = f"runs {call.label}"
    elif file and not name.is_in(file):
        deed = f"writes {code(name.text)} into {code(file)}"
    else:
        deed = f"is the last to change {code(name.base)}"
    return traced(
        "named",
        call.quote(name.base),
        name.complaint.quote,
        f"Step {call.step} {deed}.",
        name.complaint.sentence,
        object=name.base,
        cause=f"runs {code(name.text)}, which the user does not want"
        if name.is_program
        else "makes a change that the user then corrects",
        advice=f"Keep to what the user said: {cite(name.complaint.quote, 200)}.",
        strength=0.9 if name.is_program else CLEAR,
    )


def _follow(context: Context, name: Name) -> Finding | None:
    if name.complaint.is_of_absence and not name.is_program:
        return _absent(context, name)
    last = author(context, name)
    if last is None:
        return None
    if name.is_program:
        return objected_to(name, last)
    if last in context.shared(garbled):
        return _garbled(context, name.complaint, last)
    file = next(filter(name.is_in, last.resources), next(iter(last.resources), ""))
    return edits.finding(context, [name.complaint], Edit(last, file, hunk_of(context, last)), name.text)


def _changes_only_tests(call: Attempt) -> bool:
    return bool(call.resources) and all(map(is_test_file, call.resources))


def _absent(context: Context, name: Name) -> Finding | None:
    complaint, thing, mangled = name.complaint, code(name.text), context.shared(garbled)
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
        return _never_made(context, complaint, f"The task calls for {thing}, and no step made it.")
    last = _last_try(context, name, makers[-1])
    if last in mangled:
        return _garbled(context, complaint, last, aside=f", the last try at making {thing},")
    if is_crippling(context) and not last.failed:
        return _never_made(context, complaint, f"No step put {thing} in place.")
    if last.failed:
        story = f"Step {last.step}, the last try at making {thing}, failed with {cite(last.complaint)}."
        cause = "finishes although the step that makes a required result failed"
        advice = (
            "When the step that makes a required result fails, fix it and run it again until that exists."
        )
    else:
        target = f" It wrote {code(last.resources[0])}." if last.resources else ""
        story = f"Step {last.step} is the last to deal with {thing}, and did not leave it in place.{target}"
        cause = "finishes without checking that a required result exists"
        advice = "Before finishing, check that each thing that the task asks for is there, at its exact path."
    return traced(
        "never_made",
        last.quote(name.base),
        complaint.quote,
        story,
        complaint.sentence,
        claim_of_success(context, last.step),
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


def _unnamed(context: Context, found: list[Complaint]) -> Finding | None:
    """The failure names nothing that the run knows, so what was handed in is taken as a whole."""
    complaint = found[0]
    about = " ".join([context.run.task[:300], *(each.test.name for each in found if each.test)])
    edit = handed_in(context, about)
    if edit and edit.call in context.shared(garbled):
        return _garbled(context, complaint, edit.call)
    if is_crippling(context):
        return _never_made(context, complaint, "")
    if complaint.test is None:
        return None
    if edit:
        return edits.finding(context, found, edit)
    return _never_made(context, complaint, "No step of the run changed anything.")


def _never_made(context: Context, complaint: Complaint, absence: str) -> Finding:
    if is_crippling(context):
        mangled = context.shared(garbled)
        first = next((call for call, garble in mangled.items() if garble.meant_to_act), next(iter(mangled)))
        return _garbled(context, complaint, first, absence)
    # A call with no result may be a stray copy at the end of the log, rather than where the agent stopped.
    steps = [step for step in context.agent_steps if all(call.result is not None for call in step.calls)]
    last = (steps or context.agent_steps)[-1]
    action = next((step for step in reversed(steps) if step.text or step.calls), last)
    claim = claim_of_success(context, 0)
    silent = last is not action and not last.error
    ending = (
        "with a turn that neither answers nor calls a tool" if silent else f"on {cite(quote_action(action))}"
    )
    own_words = quote_words(last)
    return traced(
        "never_made",
        own_words if silent and own_words.text else quote_action(action),
        complaint.quote,
        absence,
        claim or f"The run ends at step {last.step} {ending}, with the work undone.",
        complaint.sentence,
        extent(context),
        object="the result asked for",
        cause="reports work as done that it never did"
        if claim
        else "stops before making what the task asks for",
        advice="Write a first version of each required result early, and do not end a turn until it exists.",
        strength=CLEAR if claim or silent else PROOF,
    )


def _garbled(
    context: Context, complaint: Complaint, call: Attempt, link: str = "", aside: str = ""
) -> Finding:
    return traced(
        "garbled",
        call.quote(),
        complaint.quote,
        link,
        f"Step {call.step}{aside} {context.shared(garbled)[call].fault}.",
        complaint.sentence,
        extent(context),
        claim_of_success(context, call.step),
        object="the work lost to mangled calls",
        cause=CAUSE,
        advice=ADVICE,
        strength=0.9,
    )
