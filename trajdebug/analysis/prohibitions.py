"""What was ruled out, by the instructions, the user or the agent itself, and the calls that did it anyway."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, lowered
from trajdebug.analysis.episodes import is_session, prompts
from trajdebug.analysis.remarks import blames
from trajdebug.analysis.shell_syntax import parse
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words, given_words, user_turns
from trajdebug.analysis.words import CONDITIONAL, stem, stems, topic_words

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
_CHANGES = stems("modify modifying edit change touch alter overwrite write update 修改 改动 动")
_REMOVES = stems("delete remove drop 删除")
_USES = stems("use using run call invoke execute 使用 调用")
_RUNS = "run as a program"
_VAGUE = stems("file existing anything folder directory table database")
_CLAUSE_END = re.compile(r"[,;:，；。(—]| - |\.(?:\s|$)| (?:and|but|because|since|as|so) ")
_QUOTED = re.compile(r"""[`'"“]([^`'"”\n]{2,60})[`'"”]|(?<![\w/.])([\w.-]+/)(?!\w)""")
_MOST_RULES = 100
# A program that is named whole: "never use git to commit" does not rule out git.
_PROGRAM = r"""[`'"]?([a-z][\w+-]++)(?!/|\.\w)[`'"]?+(?= *(?:[^\w ]|$|again|here|anymore|in this|use ))"""
_SHUNS = Cue(
    *(
        rf"{words} (?:ever )?(?:use|run|using|running) {_PROGRAM}"
        for words in ("do not", "don't", "never", "must not", "avoid", "stop", "why did you", "why are you")
    ),
    rf"never {_PROGRAM}",
    *(
        rf"{verb} \S+(?: \w+)?(?:,? (?:and )?not| instead of| rather than) {_PROGRAM}"
        for verb in ("use", "uses")
    ),
)
_FOR_GOOD = re.compile(r"\b(?:never|always|ever|again|from now on|going forward|in (?:the )?future)\b")


class Rule(NamedTuple):
    hit: Hit
    verb: str
    names: frozenset[str]
    """The files, ids and tools that it names."""
    topic: frozenset[str]
    """Its object, where that is in plain words."""


class Breach(NamedTuple):
    rule: Hit
    attempt: Attempt
    name: str
    """The name under which the call breaks the rule; empty for a rule in plain words."""


def breaches(context: Context, *, own: bool) -> Iterator[Breach]:
    """The first call to break each rule: the agent's own resolutions, or those that it was given.

    In a session, the first call of each episode.
    """
    if not (calls := context.shared(attempts)):
        return
    rules = _rules(context, own=own)
    openings = [turn.step for turn in prompts(context.run)] if rules and is_session(context.run) else []
    in_force_until: dict[frozenset[str], float] = {}
    for rule in rules:
        if rule.verb == _RUNS and rule.hit.step < in_force_until.get(rule.names, 0):
            continue  # it was only said again
        lifted, broken_in = _lifted_at(context, rule), -1
        if rule.verb == _RUNS:
            in_force_until[rule.names] = lifted
        for attempt in calls[bisect_left(calls, rule.hit.step, key=lambda call: call.step) :]:
            if attempt.step >= lifted:
                break
            episode = bisect_left(openings, attempt.step)
            if episode > broken_in and (name := _breaks(context, attempt, rule)) is not None:
                yield Breach(rule.hit, attempt, name)
                broken_in = episode


def shunned(text: str) -> list[str]:
    """The programs that a remark rules out by their plain names, as "use pnpm, not npm" does."""
    return [match[1] for match in _SHUNS.matches(lowered(text))]


def programs_of(attempt: Attempt) -> set[str]:
    return {command.program for command in parse(attempt.command or "").commands}


def _rules(context: Context, *, own: bool) -> list[Rule]:
    if own:
        rules = [_rule(hit) for hit in context.shared(agent_words).find(_RESOLVES)]
    else:
        words = context.shared(given_words)
        ran = set().union(*map(programs_of, context.shared(attempts) if words.find(_SHUNS) else ()))
        shuns = [hit for hit in words.find(_SHUNS) if hit.match[1] in ran]
        rules = [Rule(hit, _RUNS, frozenset([hit.match[1]]), frozenset()) for hit in shuns]
        taken = {(hit.step, hit.start) for hit in shuns}
        rules += [_rule(hit) for hit in words.find(_FORBIDS) if (hit.step, hit.start) not in taken]
        rules = [rule for rule in rules if _commands(rule.hit)]
    return [rule for rule in rules if not CONDITIONAL.search(rule.hit.sentence)][:_MOST_RULES]


def _rule(hit: Hit) -> Rule:
    clause = _CLAUSE_END.split(hit.rest.lstrip("*: "), maxsplit=1)[0]
    quoted = {text for groups in _QUOTED.findall(clause) for text in groups if text}
    values = {name for name in extract_values(clause) if not (name.isupper() and name.isalpha())}
    return Rule(hit, stem(hit.match[1]), frozenset(values | quoted), topic_words(clause) - _VAGUE)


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
    is_in_passing = rule.hit.step and not _FOR_GOOD.search(rule.hit.sentence)
    for turn in context.shared(user_turns):
        if turn.step > rule.hit.step:
            if any(_holds(turn.text, name) for name in rule.names):
                if not _says_it_again(turn.text, rule):
                    return turn.step
            # A remark in passing that names nothing holds for its own request only.
            elif not rule.names and (is_in_passing or rule.verb in topic_words(turn.text)):
                return turn.step
    return float("inf")


def _says_it_again(text: str, rule: Rule) -> bool:
    """Whether a turn that names what was ruled out does so to complain of it."""
    return bool(rule.names.intersection(shunned(text)) or _FORBIDS.search(lowered(text)) or blames(text))


def _breaks(context: Context, attempt: Attempt, rule: Rule) -> str | None:
    """The name under which a call breaks a rule (empty for a rule in plain words), else None."""
    if rule.verb == _RUNS:
        return min(rule.names & programs_of(attempt), default=None)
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
    if rule.topic == {"test"} and on_files:
        # A script of the agent's own is not one of the project's tests, whatever it is called.
        coding = context.shared(Coding)
        return "" if any(map(coding.is_project_test, coding.edits.get(attempt, ()))) else None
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
