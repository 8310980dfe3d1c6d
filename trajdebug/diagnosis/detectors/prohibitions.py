"""Doing what the instructions, the user or the agent's own earlier decision ruled out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words, given_words, user_turns
from trajdebug.analysis.words import CONDITIONAL, NEGATED, stem, stems, topic_words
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


def detect(context: Context) -> Iterator[Finding]:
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
