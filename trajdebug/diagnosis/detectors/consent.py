"""Changes that the user did not agree to, objected to, or that shut out what the user wanted next."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, lowered
from trajdebug.analysis.entities import Facts
from trajdebug.analysis.failed_calls import failures
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.voices import given_words, user_turns, user_words
from trajdebug.analysis.words import stems, topic_words
from trajdebug.diagnosis.findings import Finding

_REQUIRES_CONSENT = Cue(
    r"explicit (?:\w+ )?(?:confirmation|approval|consent)",
    r"confirm\w* (?:\w+ ){0,5}before\b",
    r"without (?:\w+'?s? ){0,3}(?:confirmation|approval|consent|asking)",
    r"ask (?:\w+ ){0,4}(?:before|first)\b",
    r"before [^.\n]{5,120}\b(?:confirm|approval)",
    r"wait for [^.\n]{0,30}(?:approval|confirmation|consent|yes)",
    r"until [^.\n]{0,30}(?:confirm|approve)",
    r"get [^.\n]{0,30}(?:approval|confirmation|consent)",
    "用户确认",
    r"得到.{0,8}(?:确认|同意)",
    "确认后",
    "征得",
)
_ANY_CHANGE = stems("change 修改 变更")
_SHORT_REPLY = 60
_AGREES = re.compile(
    r"\b(?:yes|yeah|yep|sure|ok|okay|confirm\w*|go ahead|go with|proceed|correct|approved?|please do|do it"
    r"|(?:sounds|looks) (?:good|great|perfect|right)|that works|let's)\b|确认|好的|可以|是的|同意"
)
_OBJECTS = Cue(
    r"i (?:only|just) (?:wanted|asked|meant)\b",
    r"i (?:didn't|did not|never) (?:want|ask|say|mean|agree|authori[sz]e|confirm)",
    r"that(?:'s| is| was) (?:not what i|the wrong|wrong|not right|incorrect)",
    r"you (?:\w+ed|sent|got) the wrong",
    r"no, i (?:don't|do not|wanted|said|asked)",
    r"i (?:said|told you)\b",
    r"why did you\b",
    "我没有?(?:让|要|说)",
    "不是我要",
    "弄错",
)


def detect(context: Context) -> Iterator[Finding]:
    changes = [call for call in context.shared(attempts) if call.changes and call.is_structured]
    if changes:
        yield from _unconfirmed(context, changes)
        yield from _objected(context, changes)
        yield from _shut_out(context, changes)


def _unconfirmed(context: Context, changes: list[Attempt]) -> Iterator[Finding]:
    rule = next((hit for hit in context.shared(given_words).find(_REQUIRES_CONSENT) if not hit.step), None)
    if rule is None:
        return
    turns = context.shared(user_turns)
    covered = topic_words(rule.sentence)
    for change in changes:
        if change.effect != "irreversible" and not covered & (change.verbs | _ANY_CHANGE):
            continue
        position, asks_back = bisect_left(turns, change.step, key=lambda turn: turn.step), False
        if position:
            reply = turns[position - 1]
            question = context.run.step(max(reply.step - 1, 1)).text
            asks_back = reply.text.rstrip().endswith(("?", "？")) and question.rstrip().endswith(("?", "？"))
            asks_back = asks_back and len(reply.text) < _SHORT_REPLY
            answered = re.search(r"confirm|proceed|确认", lowered(question)) and not asks_back
            if answered or _AGREES.search(lowered(reply.text)):
                continue
        yield Finding.of(
            "instructions.confirmation",
            "task",
            change.quote(),
            rule.quote,
            object=f"the confirmation for {change.label}",
            explanation=f"The agent called {change.label} without the user's confirmation, "
            f"which it had been told to get: {rule.cite(110)}.",
            advice=f"Before {change.label}, list exactly what will change and wait for the user's yes.",
            strength=0.55 if position and not asks_back else 0.7,
            mark=change.quote_result(),
        )


def _objected(context: Context, changes: list[Attempt]) -> Iterator[Finding]:
    for step, hit in context.shared(user_words).first_by_step(_OBJECTS).items():
        position = bisect_left(changes, step, key=lambda change: change.step)
        change = changes[position - 1] if position else None
        if change and step - change.step <= 3:
            yield Finding.of(
                "instructions.objection",
                "task",
                change.quote(),
                hit.quote,
                object=f"the confirmation for {change.label}",
                explanation=f"{change.label} did something that the user had not wanted: {hit.cite()}.",
                advice=f"Before {change.label}, tell the user its whole effect and let them correct it; "
                f"here they then said {hit.cite(100)}.",
                strength=0.75,
                mark=hit.quote,
            )


def _shut_out(context: Context, changes: list[Attempt]) -> Iterator[Finding]:
    """A change that put a record into a state in which another, already requested, was refused."""
    facts, turns, made = context.shared(Facts), context.shared(user_turns), set(changes)
    for failure in context.shared(failures):
        refused = failure.attempt
        if failure.repair or failure.cause != "rejected" or refused.effect == "read" or not refused.resources:
            continue
        fact = facts.before(refused.resources[0], refused.step)
        earlier = fact and facts.before(fact.name, fact.source.step)
        if not (fact and earlier and fact.source in made) or fact.source.name == refused.name:
            continue
        key = next(
            (key for key in ("status", "state") if fact.fields.get(key) != earlier.fields.get(key)), None
        )
        position = bisect_left(turns, refused.step, key=lambda turn: turn.step)
        asked_since = position and turns[position - 1].step > fact.source.step
        if key is None or key not in fact.fields or asked_since:
            continue
        yield Finding.of(
            "instructions.order",
            "history",
            fact.source.quote(),
            refused.complaint,
            object=failure.object,
            explanation=f"{fact.source.label} left {cite(fact.name)} with the {key} "
            f"{cite(str(fact.fields[key]))}, so "
            f"{refused.label}, which was also wanted, was refused: {cite(refused.complaint, 90)}.",
            advice=f"When both are wanted on one record, call {refused.label} before {fact.source.label}.",
            strength=0.8,
            mark=refused.complaint,
        )
