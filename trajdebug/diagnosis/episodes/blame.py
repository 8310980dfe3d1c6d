"""Works back from what the user said or did to a step of the episode."""

import re
from collections.abc import Iterator
from dataclasses import replace

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests
from trajdebug.analysis.episodes import Request, Said, failed_check
from trajdebug.analysis.quotes import Quote, cite, code_span, quote_action, quote_words
from trajdebug.diagnosis.backtrace.names import Complaint, names
from trajdebug.diagnosis.backtrace.wording import traced
from trajdebug.diagnosis.backtrace.work import author, objected_to
from trajdebug.diagnosis.findings import CLEAR, PROOF, Finding
from trajdebug.ingest import Evidence, Failure, Step

_ERROR_LINE = re.compile(r"(?m)^.{0,200}(?:Error|\berror)\b.*")
_UNPROVEN = 0.45
_STOPS = {
    "interrupted": ("The user interrupted", "goes a way that the user interrupts"),
    "rejected": ("The user rejected", "tries a call that the user rejects"),
    "reverted": ("The user took back", "makes a change that the user takes back"),
}


def failure_of(episode: Request) -> Failure | None:
    """The user's words, as the same record that a checker's report gives."""
    if episode.correction is None:
        return None
    words = episode.correction.quote
    evidence = [Evidence(source=f"the user, at step {words.step}", text=words.text)]
    return Failure(kind="reported", summary=f"The user said {cite(words, 200)}.", evidence=evidence)


def work_back(episode: Request) -> Iterator[Finding]:
    if not episode.work:
        return
    if said := episode.correction:
        yield _chosen(episode, said) or _named(episode, said) or _stopped(episode) or _last_act(episode, said)
    elif episode.sign == "failed_check":
        yield from _before_check(episode)
    elif episode.sign and (finding := _stopped(episode)):
        yield finding


def in_run(episode: Request, finding: Finding) -> Finding:
    """The finding with its quotes of the episode's task as quotes of the user's step, which that task is."""

    def placed(quote: Quote | None) -> Quote | None:
        is_of_task = quote and not quote.step and quote.field == "task" and episode.first > 1
        return (
            quote.model_copy(update={"step": episode.first, "field": "text"})
            if quote and is_of_task
            else quote
        )

    trigger = finding.trigger.model_copy(update={"reference": placed(finding.trigger.reference)})
    return replace(finding, trigger=trigger, mark=placed(finding.mark))


def _chosen(episode: Request, said: Said) -> Finding | None:
    step = next((step for step in episode.context.agent_steps if step.step == said.step), None)
    if step is None or not quote_action(step).text:
        return None
    return _corrected(quote_action(step), said, said.why or f"This is step {step.step}'s doing.", CLEAR)


def _named(episode: Request, said: Said) -> Finding | None:
    context = episode.context
    complaint = Complaint(said.quote, _sentence(said), said.quote.text)
    authors = ((name, author(context, name)) for name in names(context, [complaint]))
    return next((objected_to(name, call) for name, call in authors if call), None)


def _stopped(episode: Request) -> Finding | None:
    marked, said = episode.stopped, episode.correction
    if marked is None or marked.stopped is None:
        return None
    calls = episode.context.shared(attempts)
    step = next((step for step in reversed(episode.work) if step.step <= marked.step), episode.work[0])
    if marked.stopped == "reverted":
        step = next((call.turn for call in calls if call.changes and call.step >= marked.step), step)
    call = next((call for call in calls if call.turn is step and (call.failed or call.changes)), None)
    call = call or next((call for call in calls if call.turn is step), None)
    deed, cause = _STOPS[marked.stopped]
    when = " the agent after" if marked.stopped == "interrupted" and step is not marked else ""
    story = f"{deed}{when} step {step.step}, {_deed(call, step)}."
    commitment = call.quote() if call else quote_action(step)
    if said:
        return _corrected(commitment, said, story, CLEAR, cause)
    is_refusal = call and call.failed and marked is step
    return traced(
        marked.stopped,
        commitment,
        call.quote_result() if call and is_refusal else _notice(marked, commitment),
        story,
        object=f"what the user stopped at step {step.step}",
        cause=cause,
        advice="",
        # People interrupt for many reasons, and this one gave none.
        strength=_UNPROVEN if marked.stopped == "interrupted" else CLEAR,
    )


def _notice(marked: Step, otherwise: Quote) -> Quote:
    words = quote_words(marked)
    return words if marked.role != "agent" and words.text else otherwise


def _last_act(episode: Request, said: Said) -> Finding:
    calls = episode.context.shared(attempts)
    changes = [call for call in calls if call.changes]
    edits = [call for call in changes if call.resources] or changes
    if not edits:
        step = episode.work[-1]
        story = f"The agent changed nothing, and ended on step {step.step}, {_deed(None, step)}."
        return _corrected(quote_action(step), said, story, _UNPROVEN)
    call = edits[-1]
    which = "only" if len(edits) == 1 else "last"
    story = f"The {which} change before the user spoke is step {call.step}, {_deed(call, call.turn)}."
    return _corrected(call.quote(), said, story, PROOF if len(edits) == 1 else _UNPROVEN)


def _before_check(episode: Request) -> Iterator[Finding]:
    context = episode.context
    check, coding = context.shared(failed_check), context.shared(Coding)
    if check and (edit := coding.last_edit(check.step + 1)):
        errors = [line.span() for line in _ERROR_LINE.finditer(check.result)]
        span = failing_tests(check) or next(reversed(errors), None)
        output = check.quote_result(*span) if span else check.complaint
        yield traced(
            "check",
            edit.quote(),
            output,
            f"After step {edit.step}, {_deed(edit, edit.turn)}, {check.label} failed with {cite(output)}.",
            "No edit followed.",
            object=f"the tests after editing {coding.edits[edit][0]}",
            cause="finishes although its last check failed",
            advice="Do not finish while your last check fails: find out why, fix it, and run it again.",
            strength=0.6,
            trigger="history",
        )


def _corrected(
    commitment: Quote,
    said: Said,
    story: str,
    strength: float,
    cause: str = "does what the user then corrects",
) -> Finding:
    return traced(
        "corrected",
        commitment,
        said.quote,
        story,
        _sentence(said),
        object=f"what the user corrected at step {said.quote.step}",
        cause=cause,
        advice=f"Keep to what the user said: {cite(said.quote, 200)}.",
        strength=strength,
    )


def _sentence(said: Said) -> str:
    return f"The user then said {cite(said.quote, 200)}."


def _deed(call: Attempt | None, step: Step) -> str:
    if call is None:
        return f"at {cite(quote_action(step), 80)}"
    if call.command is None and call.resources:
        return f"{call.label} on {code_span(call.resources[0].rpartition('/')[2])}"
    return f"a call to {call.label}"
