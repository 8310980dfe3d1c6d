"""Acting against the instructions or the user."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, lowered
from trajdebug.analysis.entities import Entities
from trajdebug.analysis.episodes import is_session
from trajdebug.analysis.failed_calls import failure_by_call, failures, object_of
from trajdebug.analysis.prohibitions import breaches
from trajdebug.analysis.quotes import cite, code_span
from trajdebug.analysis.voices import given_words, user_turns, user_words
from trajdebug.analysis.words import COUNT, stem, stems, to_number, topic_words
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_AT_MOST = Cue(*(rf"{words} ({COUNT}) ((?:[a-z]+ )?[a-z]+)" for words in ("at most", "no more than")))
_ONLY = Cue(r"only\b")
_FIELD_IS = re.compile(r"""\b(?:if|when|whose) (?:its |the |their )?(\w+) is ['"`]?(\w+)""")
_MOST_RULES = 40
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


def forbidden(context: Context) -> Iterator[Finding]:
    """A call that does what the instructions or the user had ruled out."""
    for rule, attempt, name in breaches(context, own=False):
        files = context.shared(Coding).edits.get(attempt)
        # Whether an edit to the tests did harm is for the coding detectors to say.
        tests = next(filter(is_test_file, files or ()), None)
        target = name or next(iter(attempt.resources), "")
        on = f" on {cite(target)}" if target and target not in attempt.label else ""
        deed = f"edited {cite(tests or files[0])}" if files else f"used {attempt.label}{on}"
        cause = f"uses {tool_of(attempt)} in a way that it was told not to"
        compacted = next((step for step in context.shared(_compactions) if step > rule.step), attempt.step)
        is_forgotten = compacted < attempt.step
        since = f" That was before the context was compacted at step {compacted}." if is_forgotten else ""
        yield Finding.of(
            "horizon.forgotten" if is_forgotten else "instructions.forbidden",
            "task",
            attempt.quote(name),
            rule.quote,
            object=f"the tests in {tests}" if tests else f"the rule {rule.cite(60)}",
            explanation=f"The agent {deed}, against what it had been told: {rule.cite()}.{since}",
            cause="edits a file that it was told to leave alone" if files else cause,
            advice=f"Before each change, check it against the rule {rule.cite()}.",
            strength=0.8 if name else 0.65,
            mark=None if tests and not name else attempt.quote_result(),
        )


def precondition(context: Context) -> Iterator[Finding]:
    """A change allowed "only if its X is Y", to a record whose X a tool had shown to be something else."""
    for attempt, rule in _changes_under(context, _ONLY):
        condition = _FIELD_IS.search(rule.sentence)
        if not condition or not attempt.leading_verb <= topic_words(rule.sentence[: condition.start()]):
            continue
        key, required = condition.groups()
        fact = next(iter(context.shared(Entities).behind(attempt)), None)
        if not fact or not isinstance(actual := fact.fields.get(key), str) or actual.lower() == required:
            continue
        failure = context.shared(failure_by_call).get(attempt)
        resolution = failure.resolution if failure else None
        yield Finding.of(
            "instructions.precondition",
            "task",
            attempt.quote(fact.name),
            rule.quote,
            object=object_of(attempt),
            explanation=f"The agent called {attempt.label} on {cite(fact.name)}, whose {key} step "
            f"{fact.source.step} had shown as {cite(actual)}, against the rule {rule.cite(100)}.",
            cause=f"calls {tool_of(attempt)} on a record whose {code_span(key)} does not allow it",
            advice=f"Call {tool_of(attempt)} only when the record's {key} is {cite(required)}.",
            strength=0.75,
            resolution=resolution,
            mark=None if resolution else attempt.quote_result(),
        )


def count(context: Context) -> Iterator[Finding]:
    """A change with more things of a kind than "at most N" allows."""
    for attempt, rule in _changes_under(context, _AT_MOST):
        if attempt.changes and (used := _how_many(attempt, rule.match[2].split())) > to_number(rule.match[1]):
            yield Finding.of(
                "instructions.count",
                "task",
                attempt.quote(),
                rule.quote,
                object=f"the rule {rule.cite(60)}",
                explanation=f"The rule allows {cite(rule.match[0])}, and {attempt.label} was given {used}.",
                cause=f"gives {tool_of(attempt)} more items than a rule allows",
                advice=f"Before {tool_of(attempt)}, count its items against the rule {rule.cite(220)}.",
                strength=0.8,
                mark=attempt.quote_result(),
            )


def confirmation(context: Context) -> Iterator[Finding]:
    """A change made without the user's yes, where the instructions require one."""
    rule = next((hit for hit in context.shared(given_words).find(_REQUIRES_CONSENT) if not hit.step), None)
    if rule is None:
        return
    turns = context.shared(user_turns)
    covered = topic_words(rule.sentence)
    for change in context.shared(_changes):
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
            cause=f"calls {tool_of(change)} without the user's confirmation",
            advice=f"Before {tool_of(change)}, list exactly what will change and wait for the user's yes.",
            # Where the user had just asked for something, passing runs skip the yes about as often.
            strength=0.45 if position and not asks_back else 0.7,
            mark=change.quote_result(),
        )


def objection(context: Context) -> Iterator[Finding]:
    """A change that the user objected to right after it."""
    if is_session(context.run):
        return  # there the user's words are followed back from the episode that they correct
    changes = context.shared(_changes)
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
                cause=f"calls {tool_of(change)} with an effect that the user did not want",
                advice=f"Before {tool_of(change)}, tell the user its whole effect and let them correct it.",
                strength=0.75,
                mark=hit.quote,
            )


def order(context: Context) -> Iterator[Finding]:
    """A change that put a record into a state in which another, already requested, was refused."""
    turns = context.shared(user_turns)
    for failure in context.shared(failures):
        refused = failure.attempt
        if failure.repair or failure.cause != "failed" or refused.effect == "read" or not refused.resources:
            continue
        facts = context.shared(Entities)
        fact = facts.before(refused.resources[0], refused.step)
        earlier = fact and facts.before(fact.name, fact.source.step)
        if not (fact and earlier and fact.source.changes) or fact.source.name == refused.name:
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
            cause=f"calls {tool_of(fact.source)} too early, which shuts out {tool_of(refused)}",
            advice=f"On the same record, call {tool_of(refused)} before {tool_of(fact.source)}.",
            strength=0.8,
            mark=refused.complaint,
        )


def _compactions(context: Context) -> list[int]:
    return [step.step for step in context.run.steps if step.compaction]


def _changes(context: Context) -> list[Attempt]:
    return [call for call in context.shared(attempts) if call.changes and call.is_structured]


def _changes_under(context: Context, cue: Cue) -> Iterator[tuple[Attempt, Hit]]:
    """Each call that is meant to change something, with each of the first rules given before it."""
    for attempt in context.shared(attempts):
        if attempt.effect != "read" and attempt.is_structured:
            rules = context.shared(given_words).find(cue)[:_MOST_RULES]
            yield from ((attempt, rule) for rule in rules if rule.step < attempt.step)


def _how_many(attempt: Attempt, kind: list[str]) -> int:
    """The length of the list that is named after a kind of thing, or the number of ids that are."""
    arguments = attempt.arguments if isinstance(attempt.arguments, dict) else {}
    named = (items for key, items in arguments.items() if stem(kind[0]) in topic_words(key))
    prefixes = tuple(f"{name.removesuffix('s')}_" for name in ("_".join(kind), kind[-1]))
    ids = {value for _, value in attempt.leaves if str(value).lower().startswith(prefixes)}
    return max([len(ids), *(len(items) for items in named if isinstance(items, list))])
