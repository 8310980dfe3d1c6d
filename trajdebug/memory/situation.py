"""Finds in a run what a lesson needs beyond the diagnosis: the request, the rule and the remedy."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from trajdebug.analysis.effects import name_words
from trajdebug.analysis.terms import terms_of
from trajdebug.analysis.values import parse_json
from trajdebug.ingest import Call, Run

_TAG = re.compile(r"</?[A-Za-z_][\w-]{0,40}>")
_ELEMENT = re.compile(r"(?s)\s*<(\w{0,20}(?:task|issue|description|request|question)\w{0,20})>(.*?)</\1>")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n+")
_WISH = re.compile(
    r"(?i)\b(?:need|want|like to|please|can you|could you|can i|could i|hoping|help)\b|想|请|帮|要"
)
_CONDITION = re.compile(
    r"(?i)\b(?:(?<!not )only|cannot|can't|never|must not|do not|don't"
    r"|not allowed|at most|at least|unless|otherwise)\b"
    r"|不得|不能|禁止|只能|只有|最多|至少|必须"
)
_CHANGE = terms_of("update modify change edit")
_ERROR_FRAME = terms_of("error failed invalid found number")
_OPENING = 600
_RETRY_WITHIN = 20


class _Rule(NamedTuple):
    text: str
    terms: set[str]
    heading: set[str]


def opening_of(task: str) -> str:
    """The start of a task, without markup and without a line that only introduces it."""
    # A task that opens with an element has the request in it, and standing instructions after it.
    element = _ELEMENT.match(task[:4000])
    lines = [
        line for line in _TAG.sub("\n", element[2] if element else task[:4000]).splitlines() if line.strip()
    ]
    if len(lines) > 1 and lines[0].rstrip().endswith((":", "：")):
        del lines[0]
    return " ".join(" ".join(lines).split())[:_OPENING]


def request_before(run: Run, step: int, topic: set[str]) -> str:
    """The sentence in which the user asked for what this step did, else the start of the task."""
    opening = opening_of(run.task)
    turns = [turn.text[:_OPENING] for turn in run.steps[: step - 1] if turn.role == "user"][-30:]
    if not turns:
        return opening
    sentences = [part.strip() for text in (opening, *turns) for part in _SENTENCE_END.split(text)]

    def aptness(sentence: str) -> tuple[int, bool]:
        terms, wish = terms_of(sentence), bool(_WISH.search(sentence))
        return (min(len(terms & topic), 2) + wish if len(terms) >= 2 else 0), wish

    best = max(sentences, key=aptness)
    return best if aptness(best)[0] else opening


def rule_for(run: Run, tool: str, context: str, *, about: str = "") -> str:
    """The passage of the instructions that limits this tool and best fits what was going on.

    With ``about``, such as an error, only a passage that speaks of the same thing will do.
    """
    name, around = terms_of(tool), terms_of(context)
    verb = terms_of(" ".join(name_words(tool)[:1]))
    verbs = _CHANGE if verb & _CHANGE else verb
    subject = terms_of(about) - name - _ERROR_FRAME

    def aptness(rule: _Rule) -> float:
        named = len((name - verb) & (rule.heading | rule.terms))
        return named + 2 * len(subject & rule.terms) + 4 * len(around & rule.terms) / (len(rule.terms) + 4)

    def concerns(rule: _Rule) -> bool:
        words = rule.heading | rule.terms
        return bool(verbs & words and (name - verb) & words and (not about or subject & rule.terms))

    rules = _rules(run.instructions)
    # Where a section is headed by the tool's verb, what other sections say is about other tools.
    rules = list(filter(concerns, [rule for rule in rules if verbs & rule.heading] or rules))
    return max(rules, key=aptness).text if rules else ""


def arguments_mended(run: Run, step: int, failed: Call) -> list[str]:
    """The few arguments that were different when a failed call later went through."""
    later = (call for turn in run.steps[step : step + _RETRY_WITHIN] for call in turn.calls)
    worked = next(
        (call for call in later if call.name == failed.name and call.result and not call.error), None
    )
    before, after = parse_json(failed.arguments), parse_json(worked.arguments if worked else None)
    if not isinstance(before, dict) or not isinstance(after, dict):
        return []
    changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    return changed if len(changed) <= min(3, len(after) - 1) else []


@lru_cache(maxsize=16)
def _rules(instructions: str) -> list[_Rule]:
    return list(_read_rules(instructions))


def _read_rules(instructions: str) -> Iterator[_Rule]:
    heading: set[str] = set()
    for line in instructions.splitlines():
        if line.startswith("#"):
            heading = terms_of(line)
            continue
        sentences = _SENTENCE_END.split(line.strip(" \t-*"))
        limiting = [index for index, sentence in enumerate(sentences) if _CONDITION.search(sentence)]
        if limiting:
            text = " ".join(sentences[max(0, limiting[0] - 1) : limiting[-1] + 1]).strip()
            yield _Rule(text, terms_of(text), heading)
