"""Scores how well lessons fit a new task, and picks the few that are worth their tokens."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from trajdebug.analysis.terms import is_pair, terms_of
from trajdebug.memory.export import for_project, to_prompt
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


class Index:
    """Finds the lessons worth scoring, since stemming every lesson of a large memory is slow."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for lesson in self._lessons:
            for word in set(words_of(lesson).split()):
                holders[word].append(lesson.id)
        return holders

    def shortlist(self, terms: set[str], project: str | Path, size: int) -> list[Lesson]:
        """The lessons of a project that hold most of the rarer terms."""
        lessons = {lesson.id: lesson for lesson in for_project(self._lessons, project)}
        if len(lessons) <= size:
            return list(lessons.values())
        weights = dict.fromkeys(lessons, 0)
        for term in terms:
            opening = term[: max(4, len(term) - 1)]
            held = chain.from_iterable(self._holders[word] for word in self._holders if opening in word)
            found = set(filter(lessons.__contains__, held))
            weight = round(100 / math.log(2 + len(found)))
            for key in found:
                weights[key] += weight
        return [lessons[key] for key in heapq.nlargest(size, weights, key=weights.__getitem__)]


def choose(task: str, index: Index, project: str | Path, *, limit: int, budget: int) -> list[Lesson]:
    """The best lessons that fit, whole, within the budget of tokens."""
    terms = terms_of(task)
    candidates = index.shortlist(terms, project, _CANDIDATES + limit) if terms else []
    fitting = [(score, lesson) for lesson in candidates if (score := fit(terms, lesson)) >= _LEAST_FIT]
    fitting.sort(key=lambda pair: (-pair[0] * math.sqrt(pair[1].score), pair[1].id))
    chosen: list[Lesson] = []
    for _, lesson in fitting:
        if len(chosen) >= limit:
            break
        if estimate_tokens(to_prompt([*chosen, lesson])) <= budget:
            chosen.append(lesson.model_copy())
    return chosen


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
