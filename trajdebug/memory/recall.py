"""Scores how well lessons fit a new task, and picks the few that are worth their tokens."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence

from trajdebug.analysis.terms import is_pair, terms_of
from trajdebug.memory.export import to_prompt
from trajdebug.memory.records import Lesson
from trajdebug.text import estimate_tokens

DEFAULT_LIMIT = 3
DEFAULT_BUDGET = 1000
_LEAST_FIT = 0.25
_GIST = 14
_HELD_TERMS = 8
_HELD_SHARE = 0.7
_CANDIDATES = 100
_BRIEF = 4
_ANY_TOOL = terms_of("update set create read write edit search find list send add")


def words_of(lesson: Lesson) -> str:
    """What a search looks in."""
    wording = (lesson.id, lesson.tool, lesson.applies_when, lesson.mistake, lesson.advice)
    return "\n".join([*wording, *lesson.requests, *(quote.text for quote in lesson.evidence)]).casefold()


def fit(task: set[str], lesson: Lesson) -> float:
    """From 0 to 1: how like the task is to a situation in which the lesson applies."""
    situations = _situations(lesson)
    best = max(_likeness(task, situation) for situation in situations)
    # A long task may hold a past request whole; a few keywords may all be in the lesson's own words.
    held = any(len(task & terms) >= max(_HELD_TERMS, _HELD_SHARE * len(terms)) for terms in situations)
    named = len(task & _wording(lesson)) >= _HELD_SHARE * len(task)
    # A task of a few words may share just one: its only subject, or a word of the tool's name.
    size = _size(task)
    brief = (size <= 1.5 and any(task & terms for terms in situations)) or (
        size <= _BRIEF and bool(task & terms_of(lesson.tool) - _ANY_TOOL)
    )
    return max(best, _LEAST_FIT) if held or named or brief else best


def choose(task: str, lessons: Sequence[Lesson], *, limit: int, budget: int) -> list[Lesson]:
    """The best lessons that fit, whole, within the budget of tokens."""
    terms = terms_of(task)
    candidates = _shortlist(terms, lessons, _CANDIDATES + limit) if terms else []
    fitting = [(score, lesson) for lesson in candidates if (score := fit(terms, lesson)) >= _LEAST_FIT]
    fitting.sort(key=lambda pair: (-pair[0] * math.sqrt(pair[1].score), pair[1].id))
    chosen: list[Lesson] = []
    for _, lesson in fitting:
        if len(chosen) >= limit:
            break
        if estimate_tokens(to_prompt([*chosen, lesson])) <= budget:
            chosen.append(lesson)
    return chosen


def _shortlist(terms: set[str], lessons: Sequence[Lesson], size: int) -> Sequence[Lesson]:
    """Stemming every lesson of a large memory is slow, so the rarer terms are first looked for as text."""
    if len(lessons) <= size:
        return lessons
    texts, weights = list(map(words_of, lessons)), Counter[int]()
    for term in sorted(terms):
        opening = term[: max(4, len(term) - 1)]
        found = [place for place, text in enumerate(texts) if opening in text]
        weights.update(dict.fromkeys(found, round(100 / math.log(2 + len(found)))))
    return [lessons[place] for place in heapq.nlargest(size, weights, key=weights.__getitem__)]


def _situations(lesson: Lesson) -> list[set[str]]:
    """Each request counts together with the tool that it led to."""
    tool = terms_of(lesson.tool)
    requests = "\n".join(lesson.requests).split("\n")
    return [tool | terms_of(text) for text in {*requests, lesson.applies_when or lesson.advice, ""}]


def _wording(lesson: Lesson) -> set[str]:
    return terms_of(f"{lesson.applies_when} {lesson.mistake} {lesson.advice} {lesson.tool}")


def _likeness(task: set[str], situation: set[str]) -> float:
    """The cosine of two sets of terms. One word in common is chance."""
    shared = len(task & situation)
    if shared < 2:
        return 0.0
    # A short task is not expected to repeat every detail of a long request.
    asked = _size(task)
    return min(1.0, shared / math.sqrt(asked * min(_size(situation), max(asked, _GIST))))


def _size(terms: set[str]) -> float:
    """In words. About half the pairs of Chinese characters straddle two words."""
    return len(terms) - sum(map(is_pair, terms)) / 2
