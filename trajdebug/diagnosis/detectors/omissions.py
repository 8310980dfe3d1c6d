"""Parts of the task that no call ever did."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, lowered
from trajdebug.analysis.ending import answer, owns_up, success_claims
from trajdebug.analysis.entities import Entities
from trajdebug.analysis.quotes import cite, quote_value
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import reports, user_turns, user_words
from trajdebug.analysis.words import CONDITIONAL, NEGATED, shape, stems, topic_words
from trajdebug.diagnosis.findings import Finding

# For each deed: its past tense, and the words by which a call would show it.
_DEEDS = {
    "send": ("sent", stems("send email mail post message notify forward reply share transfer pay ship")),
    "email": ("emailed", stems("send email mail forward reply")),
    "notify": ("notified", stems("notify send email mail post message page alert comment")),
    "cancel": ("cancell?ed", stems("cancel delete remove void")),
    "book": ("booked", stems("book reserve create schedule confirm")),
    "order": ("ordered", stems("buy purchase place checkout")),
    "refund": ("refunded", stems("refund return cancel credit")),
    "delete": ("deleted", stems("delete remove drop purge clear")),
    "deploy": ("deployed", stems("deploy release rollout")),
    "publish": ("published", stems("publish post release push")),
    "upload": ("uploaded", stems("upload put push copy")),
}
_CLAIMS_DEED = re.compile(rf"\b({'|'.join(past for past, _ in _DEEDS.values())})\b")
_ASKS_DEED = Cue(*(rf"{verb} (?:the|an?|my|all|it|them|me|her|him)\b" for verb in _DEEDS))
_ASKS_FOR_ALL = re.compile(r"\b(?:all|every|each)\b|所有|全部")


def detect(context: Context) -> Iterator[Finding]:
    if context.shared(attempts) and not (context.shared(reports) or context.shared(Coding).edits):
        yield from _claimed_without_call(context)
        if not context.shared(user_turns):
            yield from _part_left_out(context)
            yield from _half_done(context)


def _could_do(context: Context, verb: str) -> bool:
    """Whether any call may have done it: one named for it, or a general tool that can do anything."""
    done = context.shared(_possible_deeds)
    return done is None or not done.isdisjoint(_DEEDS[verb][1] | stems(verb))


def _possible_deeds(context: Context) -> frozenset[str] | None:
    calls = [call for call in context.shared(attempts) if not call.finishes]
    if not all(call.is_structured for call in calls):
        return None
    done = (call.verbs | call.topic if call.effect != "read" else call.leading_verb for call in calls)
    return frozenset().union(*done)


def _has_tool_for(context: Context, verb: str) -> bool:
    return any(topic_words(tool.name) & _DEEDS[verb][1] for tool in context.run.tools)


def _claimed_without_call(context: Context) -> Iterator[Finding]:
    tried_any = any(call.effect != "read" for call in context.shared(attempts))
    requests = {hit.match[0].split()[0]: hit for hit in context.shared(user_words).find(_ASKS_DEED)}
    for claim in context.shared(success_claims) if requests else ():
        if not (deed := _CLAIMS_DEED.search(claim.sentence)) or "already" in claim.sentence:
            continue
        verb = next(verb for verb, (past, _) in _DEEDS.items() if re.fullmatch(past, deed[1]))
        if verb not in requests or _could_do(context, verb):
            continue
        if not tried_any or _has_tool_for(context, verb) or not context.shared(user_turns):
            yield Finding.of(
                "completion.never_called",
                "task",
                claim.quote,
                requests[verb].quote,
                object=f"the request to {verb}",
                explanation=f"The agent said {claim.cite(110)}, but no call in the run does that.",
                advice=f"Say that something was {deed[1]} only after the call for it has succeeded.",
                strength=0.78,
                mark=claim.quote,
            )
            return


def _closing_claim(context: Context) -> Hit | None:
    """The claim of success with which the run ends."""
    claims = context.shared(success_claims)
    closes = claims and claims[-1].step >= len(context.run.steps) - 1 and not owns_up(claims[-1])
    return claims[-1] if closes else None


def _part_left_out(context: Context) -> Iterator[Finding]:
    final, claim = context.shared(answer), _closing_claim(context)
    if final is None or NEGATED.search(lowered(final.text)):
        return
    for request in context.shared(user_words).find(_ASKS_DEED):
        verb, before = request.match[0].split()[0], request.sentence.partition(request.match[0])[0]
        commands = re.search(r"(?:^|[^\w\s]|\b(?:and|then|please|also))\s*$", before)
        optional = NEGATED.search(request.sentence) or CONDITIONAL.search(request.sentence)
        if (
            commands
            and not optional
            and not _could_do(context, verb)
            and (claim or _has_tool_for(context, verb))
        ):
            yield Finding.of(
                "completion.left_out",
                "task",
                claim.quote if claim else final.quote,
                request.quote,
                object=f"the request to {verb}",
                explanation=f"The agent finished with no call to {verb} anything, though the task says "
                f"{request.cite()}.",
                advice=f"Before finishing, tick off each part of the task, such as {request.cite(90)}.",
                strength=0.65,
                mark=final.quote,
            )


def _sets_to_work_through(context: Context) -> Iterator[tuple[int, list[str]]]:
    """Like things that the task names, or that a tool listed for a task that asks for all; with the step."""
    task, alike = context.run.task[:4000], dict[str, list[str]]()
    for value in sorted(extract_values(task)):
        if not value[0].isdigit():
            alike.setdefault(shape(value), []).append(value)
    yield from ((0, values) for values in alike.values())
    if _ASKS_FOR_ALL.search(lowered(task)):
        for attempt, parsed in context.shared(Entities).results.items():
            for items in parsed.values() if isinstance(parsed, dict) else [parsed]:
                # Where items have fields, the agent may rightly have chosen among them.
                if isinstance(items, list) and all(isinstance(item, str) for item in items):
                    yield attempt.step, items


def _half_done(context: Context) -> Iterator[Finding]:
    """Of several like things, some were changed and another was never touched."""
    if not (claim := _closing_claim(context)):
        return
    calls = context.shared(attempts)
    changed = {str(leaf) for call in calls if call.may_act and not call.failed for _, leaf in call.leaves}
    touched = "\n".join(call.call.arguments for call in calls)
    for step, things in _sets_to_work_through(context):
        if 2 * len(changed.intersection(things)) < len(things):
            continue
        skipped = next((thing for thing in things if thing not in changed and thing not in touched), None)
        reference = skipped and quote_value(context.run, step, skipped, "task", "result")
        if not skipped or not reference or skipped in claim.passage.text:
            continue
        if step or not NEGATED.search(lowered(reference.text)):
            yield Finding.of(
                "horizon.half_done",
                "history" if step else "task",
                claim.quote,
                reference,
                object=f"the work on {skipped}",
                explanation=f"The agent declared {claim.cite(100)}, but never acted on {cite(skipped)}, "
                "which was listed with the others.",
                advice="Keep a list of the things to work through, "
                "and finish only when each has had its call.",
                strength=0.75,
                mark=claim.quote,
            )
            return
