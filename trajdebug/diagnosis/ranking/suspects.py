"""Words for a step that is worth reading, where no conflict could be proved.

A summary says what the step did and no more, so that it never passes for a finding.
"""

from typing import NamedTuple

from trajdebug.analysis.calls import Attempt, attempts_by_step
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.ending import GIVES_UP
from trajdebug.analysis.quotes import Quote, cite, quote_action, quote_first_line, quote_value, quote_words
from trajdebug.analysis.supplied import new_values
from trajdebug.analysis.voices import agent_words, quote_request, reports, user_words
from trajdebug.diagnosis.ranking.signals import Signals
from trajdebug.diagnosis.ranking.turns import ABANDONS, CHOOSES, CONCLUDES, answer_origins, proposals
from trajdebug.ingest import Step

_REQUEST_WITHIN = 12


class Suspicion(NamedTuple):
    summary: str
    advice: str
    commitment: Quote


_BY_WORDS: dict[str, tuple[Cue, str, str]] = {
    "concludes": (
        CONCLUDES,
        "{actor} first declares a result: {words}.",
        "Before declaring {words}, check it against each condition of the task with a tool.",
    ),
    "refuses": (
        GIVES_UP,
        "{actor} declines: {words}.",
        "Before saying {words}, check the instructions and try the tools that could do it.",
    ),
    "abandons": (
        ABANDONS,
        "{actor} drops its plan: {words}.",
        "Before planning anew, check whether the last result already opens a way forward.",
    ),
}


def request_behind(context: Context, step: Step) -> Quote | None:
    """What the step was meant to serve: the last request to its actor, else the task."""
    place = step.step - context.run.steps[0].step
    earlier = context.run.steps[max(0, place - _REQUEST_WITHIN) : place]
    for turn in reversed(earlier):
        asks = turn.recipient == step.actor or (turn.role == "user" and step.role == "agent")
        if asks and len(turn.text) > 30:
            return quote_words(turn)
    return quote_request(context, f"{step.thought} {step.text}")


def suspicion(context: Context, step: Step, signals: Signals) -> Suspicion:
    calls = context.shared(attempts_by_step).get(step.step, [])
    if "changes" in signals and (
        change := next((call for call in calls if call.effect != "read"), calls[-1])
    ):
        return _about_change(context, change)
    if step.step in context.shared(reports):
        return _about_report(context, step)
    if value := context.shared(answer_origins).get(step.step):
        quote = quote_value(context.run, step.step, value) or quote_action(step)
        summary = f"Where {cite(value)}, which is in the answer, first appears: {cite(quote)}."
        return Suspicion(
            summary, f"Confirm {cite(value)} in a second source before answering with it.", quote
        )
    if proposal := context.shared(proposals).get(step.step):
        return _about_proposal(context, step, *proposal)
    for name, (cue, summary, advice) in _BY_WORDS.items():
        if name in signals and (hit := context.shared(agent_words).first_by_step(cue).get(step.step)):
            words = hit.cite()
            return Suspicion(
                summary.format(actor=step.actor, words=words), advice.format(words=words), hit.quote
            )
    if "chooses" in signals and (hit := context.shared(user_words).first_by_step(CHOOSES).get(step.step)):
        summary = f"The user makes the choice that later changes carry out: {hit.cite()}."
        return Suspicion(summary, "Read a choice back against what the user first asked for.", hit.quote)
    if calls and calls[-1].finishes:
        quote = calls[-1].quote()
        summary = f"{step.actor} finishes with {cite(quote, 100)}."
        return Suspicion(summary, "Before finishing, check the answer against each part of the task.", quote)
    if calls:
        call = calls[-1]
        summary = f"A call to {call.label}, which returned {cite(call.quote_result(), 100)}."
        advice = f"Check that the result of {call.label} answers what was asked before building on it."
        return Suspicion(summary, advice, call.quote())
    return _about_words(context, step)


def _about_change(context: Context, change: Attempt) -> Suspicion:
    files = context.shared(Coding).edits.get(change)
    if files:
        return Suspicion(
            f"An edit to {cite(files[0])}.",
            f"Test an edit to {cite(files[0])} against every case that the task names, "
            "and its other callers.",
            change.quote(),
        )
    target = f" on {cite(change.resources[0])}" if change.resources else ""
    lasting = ", which cannot be undone" if change.effect == "irreversible" else ""
    return Suspicion(
        f"A change: {change.label}{target}{lasting}.",
        f"Before {change.label}, check each argument against the request and the instructions.",
        change.quote(),
    )


def _about_proposal(context: Context, step: Step, change: Attempt, value: str) -> Suspicion:
    quote = quote_value(context.run, step.step, value) or quote_words(step)
    return Suspicion(
        f"{step.actor} proposes what {change.label} carries out in step {change.step}: {cite(quote)}.",
        f"Before offering {change.label} to the user, check that the instructions allow it for this record.",
        quote,
    )


def _about_report(context: Context, step: Step) -> Suspicion:
    quote = quote_first_line(step)
    request = request_behind(context, step)
    asked = cite(request, 100) if request else "the request"
    return Suspicion(
        f"Asked {asked}, {step.actor} reported {cite(quote, 100)}.",
        f"Check that what {step.actor} brings back really serves {asked} before moving on.",
        quote,
    )


def _about_words(context: Context, step: Step) -> Suspicion:
    facts = new_values(context, step.step) if step.role == "agent" else []
    if facts and (quote := quote_value(context.run, step.step, facts[0])):
        return Suspicion(
            f"{step.actor} states {cite(facts[0])} before any tool or user has.",
            f"Back a statement such as {cite(quote, 100)} with a tool result before others rely on it.",
            quote,
        )
    quote = quote_words(step)
    if not quote.text:
        return Suspicion(
            f"{step.actor} said and did nothing in this turn.", "Retry a turn that comes back empty.", quote
        )
    return Suspicion(
        f"{step.actor} says {cite(quote)}.",
        f"Check {cite(quote, 100)} against the task before acting on it.",
        quote,
    )
