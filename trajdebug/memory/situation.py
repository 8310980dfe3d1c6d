"""Finds in a run what a lesson needs beyond the diagnosis: the request, the rule and the remedy."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from trajdebug.graph import parse_json
from trajdebug.ingest import Call, Run
from trajdebug.memory.terms import terms_of

_TAG = re.compile(r"</?[A-Za-z_][\w-]{0,40}>")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_WISH = re.compile(
    r"(?i)\b(?:need|want|like to|please|can you|could you|can i|could i|hoping|help)\b|想|请|帮|要"
)
_CONDITION = re.compile(
    r"(?i)\b(?:only|cannot|can't|never|must not|do not|don't|not allowed|at most|at least|unless|otherwise)\b"
    r"|不得|不能|禁止|只能|只有|最多|至少|必须"
)
_OPENING = 600


class _Rule(NamedTuple):
    text: str
    terms: set[str]
    heading: set[str]


def opening_of(task: str) -> str:
    """The start of a task, without markup and without a line that only introduces it."""
    lines = [line for line in _TAG.sub("\n", task[:4000]).splitlines() if line.strip()]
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


def rule_for(run: Run, tool: str, context: str) -> str:
    """The passage of the instructions that limits this tool and best fits what was going on."""
    name, around = terms_of(tool), terms_of(context)

    def aptness(rule: _Rule) -> float:
        named = 2 * len(name & rule.heading) + len(name & rule.terms)
        return named + 3 * len(around & rule.terms) / (len(rule.terms) + 4)

    enough = max(1, len(name) - 1)
    rules = [rule for rule in _rules(run.instructions) if len(name & (rule.terms | rule.heading)) >= enough]
    return max(rules, key=aptness).text if rules else ""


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


def remedy_for(run: Run, step: int, failed: Call) -> list[str]:
    """The arguments that were different when a failed call later went through."""
    before = parse_json(failed.arguments)
    later = (call for turn in run.steps[step : step + 20] for call in turn.calls)
    worked = next(
        (call for call in later if call.name == failed.name and call.result and not call.error), None
    )
    after = parse_json(worked.arguments) if worked else None
    if not isinstance(before, dict) or not isinstance(after, dict):
        return []
    changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    return changed if len(changed) <= min(3, len(after) - 1) else []
