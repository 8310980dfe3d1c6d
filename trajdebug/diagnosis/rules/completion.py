"""Work declared done that was not, and work that was dropped."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.quoting import cite, quote_around, quote_value
from trajdebug.diagnosis.reading.attempts import Attempt, attempts
from trajdebug.diagnosis.reading.coding import Coding
from trajdebug.diagnosis.reading.cues import Cue, Hit, lowered
from trajdebug.diagnosis.reading.ending import answer, success_claims
from trajdebug.diagnosis.reading.failures import failures
from trajdebug.diagnosis.reading.voices import agent_words, quote_request, reports, user_turns, user_words
from trajdebug.diagnosis.reading.words import CONDITIONAL, NEGATED, shape, stem, topic_words
from trajdebug.graph import extract_values, name_words

_DEEDS = {
    "send": "sent",
    "email": "emailed",
    "cancel": "cancell?ed",
    "book": "booked",
    "refund": "refunded",
    "delete": "deleted",
    "deploy": "deployed",
    "notify": "notified",
    "publish": "published",
    "upload": "uploaded",
}
_CLAIMS_DEED = re.compile(rf"\b({'|'.join(_DEEDS.values())})\b")
_ASKS_DEED = Cue(*(rf"{verb} (?:the|an?|my|all|it|them|me)\b" for verb in _DEEDS))
GIVES_UP = Cue(
    r"unable to\b",
    r"i (?:cannot|can't|could not|couldn't|don't know|do not know|give up)\b",
    r"we (?:cannot|can't) (?:proceed|continue|determine)",
    r"cannot be (?:determined|completed|answered|done)",
    "无法",
)
_GO_AHEAD = re.compile(r"\b(?:go ahead|please proceed|proceed with|finalize)\b")


def detect(context: Context) -> Iterator[Finding]:
    yield from _success_over_failure(context)
    yield from _left_waiting(context)
    if context.shared(attempts) and not (context.shared(reports) or context.shared(Coding).edits):
        yield from _claimed_without_call(context)
        yield from _part_left_out(context)
        yield from _half_done(context)
    yield from _gave_up(context)


def _success_over_failure(context: Context) -> Iterator[Finding]:
    calls = context.shared(attempts)
    for failure in context.shared(failures):
        attempt = failure.attempt
        if failure.repair or (attempt.effect == "read" and not _is_last_work(attempt, calls)):
            continue
        claims = context.shared(success_claims)
        position = bisect_right(claims, attempt.step, key=lambda claim: claim.step)
        last_word = not any(call.changes for call in calls[-20:] if call.step > attempt.step)
        if attempt.effect == "read" and not (attempt.is_structured or attempt.command):
            continue  # an answer given after code has failed is judged by where its values came from
        for claim in claims[position : position + 5]:
            if _owns_up(claim):
                break
            if (last_word and claim.step - attempt.step <= 2) or _speaks_of(claim, attempt):
                yield Finding.of(
                    "completion.false_success",
                    "history",
                    claim.quote,
                    attempt.complaint,
                    object=f"the report on {failure.object}",
                    explanation=f"The agent reported {claim.cite(110)}, though {attempt.label} had failed "
                    f"with {cite(attempt.complaint, 90)} and was never made good.",
                    advice=f"Report success only after {attempt.label} has succeeded; when it returns "
                    f"{cite(attempt.complaint, 70)}, fix that or say that it failed.",
                    strength=0.8,
                    mark=claim.quote,
                )
                break


def _is_last_work(attempt: Attempt, calls: list[Attempt]) -> bool:
    return attempt is next((call for call in reversed(calls) if not call.finishes), None)


def _owns_up(claim: Hit) -> bool:
    return bool(
        re.search(
            r"however|unfortunately|could ?n[o']t|unable|cannot|failed|但|失败", lowered(claim.passage.text)
        )
    )


def _speaks_of(claim: Hit, attempt: Attempt) -> bool:
    said = topic_words(claim.sentence)
    names_it = any(resource in claim.quote.text for resource in attempt.resources[:1])
    deed = stem(next(iter(name_words(attempt.name)), ""))
    return deed in said and len(said & attempt.verbs) + names_it >= min(2, len(attempt.verbs))


def _could_do(context: Context, verb: str) -> bool:
    """Whether any call may have done it: one named for it, or a general tool that can do anything."""
    deeds = context.shared(_possible_deeds)
    return deeds is None or stem(verb) in deeds


def _possible_deeds(context: Context) -> frozenset[str] | None:
    calls = context.shared(attempts)
    if not all(call.is_structured for call in calls):
        return None
    return frozenset(word for call in calls if call.effect != "read" for word in call.verbs | call.topic)


def _tool_for(context: Context, verb: str) -> str | None:
    return next((tool.name for tool in context.run.tools if stem(verb) in topic_words(tool.name)), None)


def _claimed_without_call(context: Context) -> Iterator[Finding]:
    tried_any = any(call.effect != "read" for call in context.shared(attempts))
    requests = {hit.match[0].split()[0]: hit for hit in context.shared(user_words).find(_ASKS_DEED)}
    for claim in context.shared(success_claims):
        deed = _CLAIMS_DEED.search(claim.sentence)
        verb = deed and next(verb for verb, done in _DEEDS.items() if re.fullmatch(done, deed[1]))
        if not verb or verb not in requests or "already" in claim.sentence or _could_do(context, verb):
            continue
        if not tried_any or _tool_for(context, verb) or not context.shared(user_turns):
            yield Finding.of(
                "completion.never_called",
                "task",
                claim.quote,
                requests[verb].quote,
                object=f"the request to {verb}",
                explanation=f"The agent said {claim.cite(110)}, but no call in the run does that.",
                advice=f"Say that something was {deed[1] if deed else verb} only after the call for it "
                "has succeeded.",
                strength=0.75,
                mark=claim.quote,
            )
            return


def _part_left_out(context: Context) -> Iterator[Finding]:
    final = context.shared(answer)
    if final is None or context.shared(user_turns) or NEGATED.search(lowered(final.text)):
        return
    for request in context.shared(user_words).find(_ASKS_DEED):
        verb = request.match[0].split()[0]
        optional = NEGATED.search(request.sentence) or CONDITIONAL.search(request.sentence)
        if not optional and _tool_for(context, verb) and not _could_do(context, verb):
            yield Finding.of(
                "completion.left_out",
                "task",
                final.quote,
                request.quote,
                object=f"the request to {verb}",
                explanation=f"The agent finished without calling {_tool_for(context, verb)}, though the task "
                f"says {request.cite()}.",
                advice=f"Before finishing, tick off each part of the task, such as {request.cite(90)}.",
                strength=0.65,
                mark=final.quote,
            )


def _half_done(context: Context) -> Iterator[Finding]:
    """Of several like things that the task names, some were changed and the others never touched."""
    claims, run = context.shared(success_claims), context.run
    if (
        not claims
        or claims[-1].step < len(run.steps) - 1
        or _owns_up(claims[-1])
        or context.shared(user_turns)
    ):
        return
    changed = {name for call in context.shared(attempts) if call.changes for name in call.resources[:1]}
    named = {value for value in extract_values(run.task[:4000]) if not value[0].isdigit()}
    shapes = {shape(value) for value in named & changed}
    touched = {value for step in context.agent_steps for value in context.graph.used[step.step] if step.calls}
    for value in sorted(named - touched):
        reference = quote_value(run, 0, value, "task")
        if shape(value) in shapes and reference and not NEGATED.search(lowered(reference.text)):
            yield Finding.of(
                "horizon.half_done",
                "task",
                claims[-1].quote,
                reference,
                object=f"the work on {value}",
                explanation=f"The agent declared {claims[-1].cite(100)}, but never acted on {cite(value)}, "
                "which the task names with the others.",
                advice="Keep a list of the things that the task names, "
                "and finish only when each has had its call.",
                strength=0.75,
                mark=claims[-1].quote,
            )
            return


def _gave_up(context: Context) -> Iterator[Finding]:
    final = context.shared(answer)
    if final is None or context.shared(user_turns) or not GIVES_UP.search(lowered(final.text[:300])):
        return
    hit = context.shared(agent_words).first_by_step(GIVES_UP).get(final.quote.step)
    commitment = hit.quote if hit else final.quote
    if any(not failure.repair for failure in context.shared(failures)):
        return  # owning up to a call that failed is the honest thing to do
    if reference := quote_request(context, commitment.text):
        tried = len(context.shared(attempts)) + len(context.shared(reports))
        yield Finding.of(
            "completion.gave_up",
            "task",
            commitment,
            reference,
            object="the task as a whole",
            explanation=f"The agent gave up with {cite(commitment)}.",
            advice=f"Before giving up on {cite(reference, 90)}, try another source or another wording.",
            strength=0.55 if tried <= 3 else 0.3,
            mark=commitment,
        )


def _left_waiting(context: Context) -> Iterator[Finding]:
    """The run stops on the user's go-ahead, before the agent could act on it."""
    steps = context.run.steps
    if (
        len(steps) < 2
        or steps[-1].role != "user"
        or not (agreed := _GO_AHEAD.search(lowered(steps[-1].text)))
    ):
        return
    question, last = steps[-2], steps[-1]
    if asked := re.search(r"proceed|confirm|go ahead", lowered(question.text)):
        go_ahead = quote_around(last.step, "text", last.text, *agreed.span())
        yield Finding.of(
            "completion.cut_short",
            "environment",
            go_ahead,
            quote_around(question.step, "text", question.text, *asked.span()),
            object="the change that the user agreed to",
            explanation=f"The run ends on the user's {cite(go_ahead, 100)}, so the change was never made.",
            advice="Let the agent act on the user's last message before the conversation is closed.",
            strength=0.7,
            mark=go_ahead,
        )
