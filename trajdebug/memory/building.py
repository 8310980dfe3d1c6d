"""Builds the lessons from their runs' parts, and lays over them what was decided. It stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from trajdebug.memory.mistakes import NAME
from trajdebug.memory.records import LABELS, Lesson, Part, Revision, Status
from trajdebug.memory.repeats import in_the_users_words, sessions_of

_MOST_REQUESTS = 24
_MOST_COMPARED = 200
_MOST_NAMES = 4
_RECURRENCE = 2
_LOWEST_SCORE = 0.2
_UNREVISED = Revision()


def build(parts: Iterable[Part], revisions: Mapping[str, Revision]) -> dict[str, Lesson]:
    """Every lesson by its id, best first."""
    grouped: dict[str, list[Part]] = defaultdict(list)
    members: dict[str, list[str]] = defaultdict(list)
    for part in parts:
        if part.role != "seen":
            grouped[part.key].append(part)
    for key, revision in revisions.items():
        if revision.merged_into:
            members[revision.merged_into].append(key)

    def joined(*keys: str) -> Lesson | None:
        own = [part for key in keys for part in grouped.get(key, ())]
        return _lesson(keys[0], own, [revisions.get(key, _UNREVISED) for key in keys])

    lessons = []
    for key in dict.fromkeys([*grouped, *revisions, *members]):
        others = sorted(members.get(key, ()))
        if not revisions.get(key, _UNREVISED).merged_into and (lesson := joined(key, *others)):
            if others:
                lesson.merged, lesson.originals = others, list(filter(None, map(joined, [key, *others])))
            lessons.append(lesson)
    lessons.sort(key=_rank)
    _mark_repeats(lessons)
    return {lesson.id: lesson for lesson in sorted(lessons, key=lambda lesson: not lesson.in_use)}


def _lesson(key: str, parts: Sequence[Part], revisions: Sequence[Revision]) -> Lesson | None:
    """The first revision is the lesson's own. None once no run and no person's words stand behind it."""
    revision = revisions[0]
    # A large store is mostly lone drafts, to which nothing needs to be added.
    lone = parts[0].lesson if len(parts) == len(revisions) == 1 and revision is _UNREVISED else None
    if lone and lone.id == key and lone.status == "unproven":
        return lone
    typed = {field: text for each in reversed(revisions) for field, text in each.wording.items()}
    typed = {field: typed[field] for field in LABELS if typed.get(field)}
    recurs = sessions_of(parts) >= _RECURRENCE
    grounded = [part for part in parts if part.role == "grounds" or (recurs and part.role == "said")]
    cited = [part for part in grounded or parts if part.lesson]
    if not cited and not typed:
        return None
    fitting = [part for part in cited if part.run not in revision.not_true_of]
    by_model, cited = (revision.model_wording, fitting) if fitting else ({}, cited)
    lesson = _worded(key, cited) if cited else Lesson(id=key, advice="", project=revision.project)
    shown = {part.run: part.lesson for part in reversed(cited) if part.run and part.lesson}
    runs = list(dict.fromkeys(part.run for part in cited if part.run))
    passed = list(dict.fromkeys(part.run for part in parts if part.role == "passed"))
    support = (max(len(runs), 1) if grounded else 0.5) + (revision.verdict == "approved")
    score = round(support / (support + len(passed) + 1), 3)
    is_proved = bool(grounded) or not (cited or revision.draft or "advice" not in typed)
    requests = ["\n".join(shown[run].requests) for run in runs[:_MOST_REQUESTS]]
    return lesson.model_copy(
        update={
            **by_model,
            **typed,
            "id": key,
            "requests": requests if runs else lesson.requests,
            "runs": runs,
            "proven": len(runs) if grounded else 0,
            "contradicted_by": passed,
            "score": score,
            "status": revision.verdict or _status(is_proved, score, revision),
            "replay": revision.replay,
            "edited": list(typed),
            "generated": {field: by_model.get(field, getattr(lesson, field)) for field in typed},
            "worded_by": revision.model if by_model else lesson.worded_by,
            "not_true_of": revision.not_true_of if by_model else [],
        }
    )


def _worded(key: str, parts: Sequence[Part]) -> Lesson:
    """The words that most runs agree on. In a merged lesson, those of the one that was kept."""
    own = [part for part in parts if part.key == key] or parts
    if all(part.role == "said" for part in own):
        return in_the_users_words(own)
    drafts = [part.lesson for part in own[:_MOST_COMPARED] if part.lesson]
    if len(drafts) == 1:
        return drafts[0]
    words = {field: _agreed([getattr(draft, field) for draft in drafts]) for field in LABELS}
    examples = Counter(draft.example for draft in drafts if draft.example)
    best = max(drafts, key=lambda draft: (examples[draft.example], -draft.example.count("<")))
    return best.model_copy(update=words)


def _agreed(texts: Sequence[str]) -> str:
    """The commonest sentence, with all the names that the runs have in each of its places."""
    frame = Counter(tuple(NAME.split(text)) for text in texts).most_common(1)[0][0]
    places = zip(*(NAME.findall(text) for text in texts if tuple(NAME.split(text)) == frame), strict=True)
    names = [_either([name for name, _ in Counter(place).most_common()]) for place in places]
    return "".join(words + name for words, name in zip(frame, [*names, ""], strict=True))


def _either(names: Sequence[str]) -> str:
    *first, last = [*names[:_MOST_NAMES], "the like"] if len(names) > _MOST_NAMES else names
    return f"{', '.join(first)} or {last}" if first else last


def _status(is_proved: bool, score: float, revision: Revision) -> Status:
    if not is_proved:
        return "unproven"
    harms = revision.replay is not None and revision.replay.effect == "worse"
    return "contradicted" if harms or score < _LOWEST_SCORE else "supported"


def _rank(lesson: Lesson) -> tuple[bool, bool, bool, float, str]:
    helps = lesson.replay is not None and lesson.replay.effect == "better"
    weight = lesson.score * max(len(lesson.runs), 1)
    return not lesson.in_use, lesson.status != "approved", not helps, -weight, lesson.id


def _mark_repeats(lessons: Iterable[Lesson]) -> None:
    given = set()
    for lesson in lessons:
        advice = lesson.project, lesson.advice.casefold()
        if lesson.status == "supported" and advice in given:
            lesson.status = "repeated"
        elif lesson.in_use:
            given.add(advice)
