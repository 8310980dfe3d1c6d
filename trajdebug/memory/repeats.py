"""What the user keeps having to say: the corrections of a project's sessions, as lessons in their words."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from trajdebug.analysis.masking import Masker
from trajdebug.analysis.prohibitions import shunned
from trajdebug.analysis.quotes import sentences
from trajdebug.analysis.words import overlap, stems, topic_words
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.memory.mistakes import digest
from trajdebug.memory.records import Evidence, Lesson, Part
from trajdebug.text import count, one_line

_OPENER = re.compile(
    r"(?i)^(?:\s*(?:no+|nope|wait|stop|ugh|dude|again|wrong|i (?:already )?(?:said|told you))\s*[,.!:]+)+\s*"
)
_IS_RULE = re.compile(
    r"(?i)\b(?:never|always|do not|don'?t|use|instead|must|should|stop|before|only)\b|不要|必须"
)
_COMPLAINING = stems(
    "again already always never wrong still told said tell asked stop don didn doesn isn how many times "
    "keep forgot instead why what right work broken fail error same thing nope wait ugh dude ever "
    "project repo here fix undo revert back"
)
_ALIKE = 0.6
_MOST_QUOTES = 5
_MOST_RULE_LINES = 2000
_WAS_KNOWN = "It was in the agent's instructions, and was broken anyway."


def gist(words: str) -> frozenset[str]:
    """What a remark is about, without the complaining around it. A program that it rules out says it all."""
    return frozenset(f"not {name}" for name in shunned(words)[:1]) or topic_words(words) - _COMPLAINING


def stated_in(text: str, words: str) -> int | None:
    """The number of the line of a rules file that says what these words say."""
    wanted = gist(words)
    for number, line in enumerate(text.split("\n")[:_MOST_RULE_LINES], 1):
        if any(_are_alike(wanted, gist(line[slice(*bounds)])) for bounds in sentences(line)):
            return number
    return None


def corrections_in(run: Run, diagnosis: Diagnosis) -> Iterator[Part]:
    """A bare "that's wrong" is left out, since it holds nothing to remember."""
    said = [episode.correction for episode in diagnosis.episodes if episode.correction]
    blamed = diagnosis.critical and diagnosis.critical.reference
    for quote in Masker(run, emails=True).mask(said) if said else ():
        about = gist(quote.text)
        if len(about) < 2 and not shunned(quote.text):
            continue
        lesson = Lesson(
            id=digest("said", run.project or "", *sorted(about)),
            applies_when="You work in this project.",
            advice=one_line(_OPENER.sub("", quote.text), 300),
            mistake=_WAS_KNOWN if stated_in(run.instructions, quote.text) else "",
            evidence=[Evidence(run=run.id, step=quote.step, role="reference", text=quote.text)],
            project=run.project,
            runs=[run.id],
        )
        yield Part(
            key=lesson.id,
            role="said",
            run=run.id,
            step=quote.step,
            lesson=lesson,
            session=run.session,
            leads=bool(blamed and blamed.step == quote.step),
        )


def grouped_alike(parts: Sequence[Part], decided: Container[str]) -> Iterator[Part]:
    """Give corrections that say the same one key: that of the first, or of one that a person has curated.

    A remark that was made once, and that states no rule, is no lesson.
    """
    groups: list[tuple[frozenset[str], list[Part]]] = []
    by_word: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for part in sorted(parts, key=lambda part: part.key not in decided):
        assert part.lesson
        about, project = gist(part.lesson.evidence[0].text), part.lesson.project
        near = sorted({place for word in about for place in by_word[project, word]})
        alike = (groups[place][1] for place in near if _are_alike(about, groups[place][0]))
        members = next((each for each in alike if part.key not in decided or each[0].key == part.key), None)
        if members is None:
            members = []
            for word in about:
                by_word[project, word].append(len(groups))
            groups.append((about, members))
        members.append(part)
    for _, members in groups:
        first = members[0]
        is_rule = first.lesson and _IS_RULE.search(first.lesson.advice)
        if len(members) > 1 or is_rule or first.leads or first.key in decided:
            for part in members:
                part.key = first.key
                yield part


def sessions_of(parts: Sequence[Part]) -> int:
    return len({part.session or part.run for part in parts if part.role == "said"})


def in_the_users_words(parts: Sequence[Part]) -> Lesson:
    """The plainest wording as a rule, with how often it was said."""
    # Two copies of one session hold the same remark.
    distinct = {(part.session or part.run, part.step): part.lesson for part in parts if part.lesson}
    lessons = list(distinct.values())
    best = min(
        lessons, key=lambda each: (not _IS_RULE.search(each.advice), each.advice.count("?"), len(each.advice))
    )
    often = f"{len(lessons)} times, in {count(sessions_of(parts), 'session')}" if len(lessons) > 1 else "once"
    known = _WAS_KNOWN if any(lesson.mistake for lesson in lessons) else ""
    return best.model_copy(
        update={
            "mistake": f"The user had to say so {often}. {known}".strip(),
            "evidence": [lesson.evidence[0] for lesson in lessons[-_MOST_QUOTES:]],
            "times": len(lessons),
        }
    )


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    shared = len(first & second)
    return overlap(first, second) >= _ALIKE or (shared >= 2 and shared == min(len(first), len(second)))
