"""Scores how well lessons fit a new task, and picks the few that are worth their tokens."""

import math
from collections.abc import Iterable, Mapping

from trajdebug.memory.export import to_prompt
from trajdebug.memory.records import Lesson
from trajdebug.memory.terms import terms_of
from trajdebug.text import estimate_tokens

DEFAULT_LIMIT = 3
DEFAULT_BUDGET = 1000
_LEAST_FIT = 0.25
_MOST_POSTINGS = 12_000


def index_terms(lesson: Lesson) -> set[str]:
    return set().union(*_cues(lesson))


def term_weights(frequencies: Mapping[str, int]) -> dict[str, float]:
    """Weigh the terms to look up. Where the memory is large, the commonest are left to the exact scoring."""
    weights: dict[str, float] = {}
    postings = 0
    for term, frequency in sorted(frequencies.items(), key=lambda item: item[1]):
        postings += frequency
        if weights and postings > _MOST_POSTINGS:
            break
        weights[term] = 1 / math.log(2 + frequency)
    return weights


def fit(task: set[str], lesson: Lesson) -> float:
    """From 0 to 1: how like the task is to a request behind the lesson, or to the lesson's own words."""
    return max((_likeness(task, cue) for cue in _cues(lesson)), default=0.0)


def choose(task: set[str], candidates: Iterable[Lesson], *, limit: int, budget: int) -> list[Lesson]:
    """The best lessons that fit, whole, within the budget of tokens."""
    fitting = [(score, lesson) for lesson in candidates if (score := fit(task, lesson)) >= _LEAST_FIT]
    fitting.sort(key=lambda pair: (-pair[0] * math.sqrt(pair[1].score), pair[1].id))
    chosen: list[Lesson] = []
    for _, lesson in fitting:
        if len(chosen) >= limit:
            break
        if estimate_tokens(to_prompt([*chosen, lesson])) <= budget:
            chosen.append(lesson)
    return chosen


def _cues(lesson: Lesson) -> list[set[str]]:
    tool = terms_of(lesson.tool)
    own = [terms_of(lesson.applies_when), terms_of(lesson.advice), terms_of(lesson.mistake), tool]
    return [terms_of(request) for request in lesson.requests] + own


def _likeness(task: set[str], cue: set[str]) -> float:
    """The cosine of two sets of terms. One word in common is chance, unless it is all that was asked."""
    shared = len(task & cue)
    if not shared or shared < min(2, len(task)):
        return 0.0
    cosine = shared / math.sqrt(len(task) * len(cue))
    return max(cosine, _LEAST_FIT) if shared == len(task) else cosine
