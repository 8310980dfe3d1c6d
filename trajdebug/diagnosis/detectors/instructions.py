"""Acting against the instructions or the user."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, lowered
from trajdebug.analysis.effects import name_words
from trajdebug.analysis.entities import MONEY_KEY, Entities
from trajdebug.analysis.failed_calls import failures, object_of
from trajdebug.analysis.quotes import Quote, cite, quote_value
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words, given_words, user_turns, user_words
from trajdebug.analysis.words import CONDITIONAL, COUNT, NEGATED, NUMBER, stem, stems, to_number, topic_words
from trajdebug.diagnosis.findings import Finding

_CHINESE_VERB = r"(修改|改动|删除|使用|调用|取消|发送|预订|动)"
_FORBIDS = Cue(
    *(
        rf"{words} (?:ever )?([a-z]+)\b"
        for words in ("do not", "don't", "never", "must not", "mustn't", "avoid")
    ),
    r"should(?: not|n't) ([a-z]+)\b",
    r"not allowed to ([a-z]+)\b",
    r"without ([a-z]+ing)\b",
    *(f"{words}{_CHINESE_VERB}" for words in ("不要", "不得", "不能", "禁止", "请勿")),
)
_RESOLVES = Cue(
    r"i (?:must|will|should|shall) (?:not|never) ([a-z]+)\b",
    r"i (?:won't|mustn't|shouldn't) ([a-z]+)\b",
    r"we (?:must|will|should) (?:not|never) ([a-z]+)\b",
    r"decided not to ([a-z]+)\b",
    f"我不(?:会|能|应该){_CHINESE_VERB}",
)
_SETS_ASIDE = Cue(r"leave (?!it|that|this|them)\S{3,60} (?:alone|untouched)")
_STALE = Cue(r"is (?:stale|deprecated|outdated|obsolete)\b[^.\n]{0,40}\b(?:use|switch)")
_COMMITS = Cue(r"use only \w{4,60}", r"only use \w{4,60}")
_CHANGES = stems("modify modifying edit change touch alter overwrite write update 修改 改动 动")
_REMOVES = stems("delete remove drop 删除")
_USES = stems("use using run call invoke execute 使用 调用")
_VAGUE = stems("file existing anything folder directory table database")
_CLAUSE_END = re.compile(r"[,;:，；。(—]| - |\.(?:\s|$)| (?:and|but|because|since|as|so) ")
_QUOTED = re.compile(r"""[`'"“]([^`'"”\n]{2,60})[`'"”]|(?<![\w/.])([\w.-]+/)(?!\w)""")
_MOST_RULES = 100


class Rule(NamedTuple):
    hit: Hit
    verb: str
    names: frozenset[str]
    """The files, ids and tools that it names."""
    topic: frozenset[str]
    """Its object, where that is in plain words."""
    own: bool


def prohibitions(context: Context) -> Iterator[Finding]:
    calls = context.shared(attempts)
    for rule in _rules(context)[:_MOST_RULES] if calls else ():
        lifted = _lifted_at(context, rule)
        for attempt in calls:
            if rule.hit.step <= attempt.step < lifted and (named := _breaks(attempt, rule)) is not None:
                yield _finding(attempt, rule, named)
                break


def _rules(context: Context) -> list[Rule]:
    rules = []
    given = [(hit, False) for hit in context.shared(given_words).find(_FORBIDS) if _commands(hit)]
    resolved = [(hit, True) for hit in context.shared(agent_words).find(_RESOLVES)]
    for hit, own in (*given, *resolved):
        if CONDITIONAL.search(hit.sentence):
            continue
        clause = _CLAUSE_END.split(hit.rest, maxsplit=1)[0]
        quoted = {text for groups in _QUOTED.findall(clause) for text in groups if text}
        names = frozenset(
            name
            for name in extract_values(clause) | quoted
            if not name.isupper() or name in quoted or not name.isalpha()
        )
        rules.append(Rule(hit, stem(hit.match[1]), names, topic_words(clause) - _VAGUE, own))
    return [*rules, *_implied_rules(context)]


def _implied_rules(context: Context) -> list[Rule]:
    """Rules in other words than "do not": leave X alone, X is stale, use only Y."""
    rules = []
    for prose, own in ((context.shared(given_words), False), (context.shared(agent_words), True)):
        for hit in prose.find(_SETS_ASIDE):
            name = hit.passage.text[hit.start : hit.end].split()[1].strip("`'\"")
            if not CONDITIONAL.search(hit.sentence) and not NEGATED.search(hit.sentence):
                rules.append(Rule(hit, stem("touch"), frozenset([name]), frozenset(), own))
    for hit in context.shared(agent_words).find(_STALE):
        subject = hit.passage.text[hit.bounds[0] : hit.start].split()[-1:]
        if subject and subject[0].lower() not in ("it", "this", "that", "which", "data", "one"):
            rules.append(Rule(hit, stem("use"), frozenset([subject[0].strip("`")]), frozenset(), True))
    for hit in context.shared(agent_words).find(_COMMITS)[:_MOST_RULES]:
        chosen, origins = hit.passage.text[hit.start : hit.end].split()[-1], context.graph.origins
        # Its rivals were listed with it, under like names.
        rivals = (
            name for name in origins if name != chosen and name[:4] == chosen[:4] and name not in chosen
        )
        names = frozenset(name for name in rivals if origins[name] == origins.get(chosen))
        rules.append(Rule(hit, stem("use"), names, frozenset(), True))
    return rules


def _commands(hit: Hit) -> bool:
    """Tells "do not use X" from "packages do not use X", which only describes."""
    before = hit.sentence.partition(hit.match[0])[0]
    if hit.match[0].startswith("without"):
        return not re.search(r"\b(?:can|may|could|works?)\b", before)
    if hit.match[0].startswith(("do not", "don't", "never", "avoid")):
        return bool(re.search(r"(?:^|[^\w\s]|\b(?:please|you|and|but|must|should|also))\s*$", before))
    return not re.search(r"\b(?:i|we|it) $", before)


def _lifted_at(context: Context, rule: Rule) -> float:
    """The step at which the user comes back to the matter, and may have changed their mind."""
    for turn in context.shared(user_turns):
        if turn.step > rule.hit.step:
            mentioned = any(name in turn.text for name in rule.names)
            if mentioned or (not rule.names and rule.verb in topic_words(turn.text)):
                return turn.step
    return float("inf")


def _breaks(attempt: Attempt, rule: Rule) -> str | None:
    """The name under which a call breaks a rule (empty for a rule in plain words), else None."""
    if attempt.finishes or attempt.failed:
        return None
    if rule.verb in _USES:
        return _name_used(attempt, rule)
    if attempt.effect == "read" or not _does(attempt, rule.verb):
        return None
    on_files = not attempt.is_structured or any("/" in path or "." in path for path in attempt.resources)
    where = " ".join(attempt.resources) if on_files and attempt.resources else attempt.call.arguments
    if rule.names:
        return next((name for name in sorted(rule.names) if _holds(where, name.lstrip("./"))), None)
    general = rule.verb in _CHANGES or rule.verb in _REMOVES
    about = topic_words(where[:2000]) | attempt.verbs
    return "" if len(rule.topic) <= 3 and rule.topic <= about and (rule.topic or not general) else None


def _name_used(attempt: Attempt, rule: Rule) -> str | None:
    """The ruled-out thing that a call uses. Only to read or think of it is no use of it."""
    where = shell.skeleton(attempt.command) if attempt.command else attempt.call.arguments
    reading = attempt.shows_file or "think" in attempt.verbs
    for name in sorted(rule.names):
        if name == attempt.name or (_holds(where, name) and not reading):
            return name
    return None


def _holds(text: str, name: str) -> bool:
    closing = r"(?!\w)" if name[-1:].isalnum() else ""
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}{closing}", text))


def _does(attempt: Attempt, verb: str) -> bool:
    if verb in _CHANGES:
        return True
    done = attempt.verbs if attempt.command is None else topic_words(shell.skeleton(attempt.command))
    if verb in _REMOVES:
        removes = re.search(r"(?i)\brm |delete from|drop table|truncate ", attempt.call.arguments[:2000])
        return bool(removes or done & _REMOVES or "删除" in attempt.name)
    return verb in done or (not verb.isascii() and attempt.effect == "irreversible")


def _finding(attempt: Attempt, rule: Rule, named: str) -> Finding:
    reference = rule.hit.quote
    target = f" on {cite(named)}" if named and named != attempt.name else ""
    against = f"its own decision of step {reference.step}" if rule.own else "what it had been told"
    return Finding.of(
        "horizon.forgotten" if rule.own else "instructions.forbidden",
        "history" if rule.own else "task",
        attempt.quote(named),
        reference,
        object=f"the rule {cite(reference, 60)}",
        explanation=f"The agent used {attempt.label}{target} against {against}: {cite(reference)}.",
        advice=f"Before {attempt.label}, check it against the rule {cite(reference)}.",
        strength=0.8 if named else 0.65,
        mark=attempt.quote_result(),
    )


_CEILINGS = (
    "at most",
    "no more than",
    "not exceed",
    "not spend more than",
    "under",
    "below",
    "less than",
    "up to",
)
_BUYS = stems("book buy purchase reserve order")
_AMOUNT = rf"(?:[$€£¥]({NUMBER})|({NUMBER}) ?(?:dollars|usd|euros?|eur|元))"
_BUDGET = Cue(
    *(f"{words} {_AMOUNT}" for words in _CEILINGS),
    rf"budget(?: is| of|:)? {_AMOUNT}",
    rf"max(?:imum)?(?: of)? {_AMOUNT}",
    rf"never [a-z ]{{3,30}}(?:more than|over|above) {_AMOUNT}",
    *(rf"{words} ?{_AMOUNT}" for words in ("不超过", "不能超过", "不得超过", "预算[为是]?", "最多")),
)
_AT_MOST = Cue(*(rf"{words} ({COUNT}) ((?:[a-z]+ )?[a-z]+)" for words in ("at most", "no more than")))
_ONLY_IF = Cue(
    r"can only be ([a-z]+) (?:if|when) (?:its|the|their) (\w+) is ['\"`]?(\w+)",
    r"only ([a-z]+) [a-z ]{3,30}(?:if|when|whose) (?:its |the |their )?(status|state) is ['\"`]?(\w+)",
)


_REQUIRED = Cue(r"must (?:be|have) ([a-z]{5,20})\b", r"has to be ([a-z]{5,20})\b")
_BARRED = Cue(r"cannot be ([a-z]+ed)\b", r"may not be ([a-z]+ed)\b", r"must not be ([a-z]+ed)\b")
_MOST_LIMITS = 20
_EDITS = stems("modify change update edit")


def limits(context: Context) -> Iterator[Finding]:
    for attempt in context.shared(attempts):
        if attempt.effect == "read" or not attempt.is_structured:
            continue
        for hit in _in_force(context, _ONLY_IF, attempt):
            yield from _unmet_precondition(context, attempt, hit)
        if attempt.failed:
            continue
        if budgets := [
            hit for hit in _in_force(context, _BUDGET, attempt) if _applies(context, hit, attempt)
        ]:
            yield from _over_budget(context, attempt, max(budgets, key=_ceiling))
        for hit in _in_force(context, _REQUIRED, attempt):
            yield from _lacking(context, attempt, hit)
        for hit in _in_force(context, _BARRED, attempt):
            yield from _barred_kind(context, attempt, hit)
        for hit in _in_force(context, _AT_MOST, attempt):
            yield from _too_many(attempt, hit)


def _in_force(context: Context, cue: Cue, attempt: Attempt) -> list[Hit]:
    """In a very long conversation, only the opening rules and the latest ones."""
    rules = context.shared(given_words).find(cue)
    end = bisect_left(rules, attempt.step, key=lambda rule: rule.step)
    return rules[: min(end, _MOST_LIMITS)] + rules[max(_MOST_LIMITS, end - _MOST_LIMITS) : end]


def _ceiling(hit: Hit) -> float:
    return to_number(hit.match[1] or hit.match[2])


def _amounts(fields: Any) -> Iterator[tuple[str, float]]:
    for key, value in fields.items() if isinstance(fields, dict) else ():
        if type(value) in (int, float) and MONEY_KEY.search(key):
            yield key, value


def _spent(context: Context, attempt: Attempt, *, per_unit: bool) -> Iterator[tuple[float, Quote]]:
    """The amounts that a call commits to: in its arguments, the record it picks, or its result."""
    facts = context.shared(Entities)
    sources = [(attempt.arguments, "")]
    if not attempt.verbs.isdisjoint(_BUYS):
        sources += [(fact.fields, fact.name) for fact in facts.behind(attempt)]
    if not per_unit:
        sources.append((facts.results.get(attempt), ""))
    for fields, name in sources:
        for key, amount in _amounts(fields):
            if not (per_unit and "total" in key.lower()):
                yield amount, attempt.quote(name or key)


def _broken(attempt: Attempt, commitment: Quote, rule: Hit, detector: str, deed: str) -> Finding:
    return Finding.of(
        detector,
        "task",
        commitment,
        rule.quote,
        object=f"the rule {rule.cite(60)}",
        explanation=f"{attempt.label} {deed}, against the rule {rule.cite()}.",
        advice=f"Before {attempt.label}, check it against {rule.cite(220)}; if nothing fits, say so instead.",
        strength=0.8,
        mark=attempt.quote_result(),
    )


def _applies(context: Context, rule: Hit, attempt: Attempt) -> bool:
    """A limit on hotels says nothing of flights, where there are calls for both."""
    if CONDITIONAL.search(rule.sentence):
        return False
    clause = re.split(r"[,;] | and ", rule.sentence.partition(rule.match[0])[0])[-1]
    subject = topic_words(clause) & context.shared(_things_changed)
    return not subject or bool(subject & attempt.verbs)


def _things_changed(context: Context) -> frozenset[str]:
    names = {call.name for call in context.shared(attempts) if call.effect != "read"}
    return frozenset(stem(word) for name in names for word in name_words(name)[1:])


def _over_budget(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    per_unit = bool(re.search(r"\b(?:per|each|a night|a day)\b|每", rule.sentence))
    for amount, commitment in _spent(context, attempt, per_unit=per_unit):
        if amount > _ceiling(rule):
            yield _broken(attempt, commitment, rule, "instructions.budget", f"committed to {amount:,.10g}")
            return


def _too_many(attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    if not isinstance(attempt.arguments, dict):
        return
    words = rule.match[2].split()
    counts = [
        len(items)
        for key, items in attempt.arguments.items()
        if isinstance(items, list) and stem(words[0]) in topic_words(key)
    ]
    kinds = ("_".join(words).removesuffix("s"), words[-1].removesuffix("s"))
    values = {str(value).lower() for _, value in attempt.leaves}
    counts += [sum(value.startswith(f"{kind}_") for value in values) for kind in kinds]
    if max(counts) > to_number(rule.match[1]):
        yield _broken(
            attempt,
            attempt.quote(),
            rule,
            "instructions.count",
            f"used {max(counts)} where {cite(rule.match[0])} is allowed",
        )


def _unmet_precondition(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    verb, key, required = rule.match.groups()
    if stem(verb) not in attempt.verbs:
        return
    for fact in context.shared(Entities).behind(attempt)[:1]:
        actual = fact.fields.get(key)
        if not isinstance(actual, str) or actual.lower() == required:
            continue
        repair = next((f.repair for f in context.shared(failures) if f.attempt is attempt), None)
        yield Finding.of(
            "instructions.precondition",
            "task",
            attempt.quote(fact.name),
            rule.quote,
            object=object_of(attempt),
            explanation=f"The agent called {attempt.label} on {cite(fact.name)}, whose {key} step "
            f"{fact.source.step} had shown as {cite(actual)}, against the rule {rule.cite(100)}.",
            advice=f"Call {attempt.label} only when the record's {key} is {cite(required)}; check it first.",
            strength=0.75,
            resolution=repair.quote() if repair else None,
            mark=None if repair else attempt.quote_result(),
        )


def _barred_kind(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    """A rule such as "archived pages cannot be edited", and a change to a record of that kind."""
    verb = stem(rule.match[1])
    if attempt.verbs.isdisjoint(_EDITS if verb in _EDITS else {verb}) or CONDITIONAL.search(rule.sentence):
        return
    *kind, thing = re.split(r"[:,;] ", rule.sentence.partition(rule.match[0])[0])[-1].split() or [""]
    if stem(thing) not in attempt.verbs or not isinstance(attempt.arguments, dict):
        return
    barred = tuple(word for word in kind if word not in ("-", "a", "an", "the"))
    for fact in context.shared(Entities).behind(attempt)[:1]:
        for key, value in fact.fields.items():
            stays = attempt.arguments.get(key, value) == value
            if barred and isinstance(value, str) and name_words(value[:60]) == barred and stays:
                deed = f"changed {cite(fact.name)}, whose {key} is {cite(value)}"
                yield _broken(attempt, attempt.quote(fact.name), rule, "instructions.barred", deed)


def _lacking(context: Context, attempt: Attempt, rule: Hit) -> Iterator[Finding]:
    """A choice from a listing in plain text, whose line says that it lacks what is required."""
    if rule.passage.field == "instructions":
        return
    lacks = re.compile(rf"(?i)\b(?:no|not|non|without)[ -]{re.escape(rule.match[1][:6])}")
    for value in sorted(context.graph.used[attempt.step]):
        origin = context.graph.origins[value]
        line = (
            quote_value(context.run, origin.step, value, "result")
            if value in attempt.call.arguments
            else None
        )
        if line and lacks.search(line.text) and not line.text.startswith(("{", "[")):
            deed = f"chose {cite(line)}"
            yield _broken(attempt, attempt.quote(value), rule, "instructions.required", deed)
            return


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


def consent(context: Context) -> Iterator[Finding]:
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
    facts, turns, made = context.shared(Entities), context.shared(user_turns), set(changes)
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
