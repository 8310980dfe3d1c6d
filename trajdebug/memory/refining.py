"""Has a model merge similar lessons and word them. A lesson then cites only the runs that it could quote."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from trajdebug.analysis.masking import Masker
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.judge.questions import Question, UnusableReplyError, render
from trajdebug.diagnosis.judge.transcript import shorten
from trajdebug.diagnosis.records import Spending
from trajdebug.ingest import Record, Run
from trajdebug.llm import ModelJob
from trajdebug.llm.questions import question
from trajdebug.memory.excerpts import DATA_NOTE, Excerpt, excerpt_of
from trajdebug.memory.library import Memory
from trajdebug.memory.records import LABELS, Lesson
from trajdebug.text import fence

MOST_LESSONS = 30
_MOST_RUNS = 20
_TOKENS_A_RUN = 2500
_TOKENS_A_LESSON = 30_000
_LONGEST = 480


class Groups(Record):
    groups: list[list[str]]


class Proof(Record):
    run: int
    step: int
    quote: str


class Wording(Record):
    applies_when: str
    advice: str
    mistake: str
    true_of: list[Proof]


@dataclass
class Refined:
    worded: list[Lesson] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """Why each of the others stays as it was."""


@dataclass
class _Group:
    lessons: list[Lesson]
    runs: list[Excerpt]
    question: Question[Wording]


def estimate(memory: Memory, job: ModelJob, limit: int = MOST_LESSONS) -> Spending:
    """What ``refine`` would take if the model merged nothing."""
    groups = [_group(memory, job, [lesson]) for lesson in _open_lessons(memory, limit)]
    return job.estimate_all([group.question for group in groups]).spending


def refine(memory: Memory, job: ModelJob, limit: int = MOST_LESSONS) -> Refined:
    """Two rounds: which of the best lessons are one, then the words of each with its runs in view."""
    lessons, refined = _open_lessons(memory, limit), Refined()
    groups = [_group(memory, job, group) for group in _grouped(job, lessons)]
    for group, reply in zip(groups, job.ask_all([group.question for group in groups]), strict=True):
        ids = [lesson.id for lesson in group.lessons]
        if isinstance(reply, UnusableReplyError):
            refined.left.append(f"{', '.join(ids)}: {reply}")
        elif 2 * len(unproven := _unproven(group.runs, reply)) >= len(group.runs):
            refined.left.append(f"{', '.join(ids)}: no quote shows it true of run {', '.join(unproven)}")
        elif any(memory.lesson(lesson.id) != lesson for lesson in group.lessons):
            refined.left.append(f"{', '.join(ids)}: changed while the model was answering")
        else:
            wording = {name: " ".join(getattr(reply, name).split()) for name in LABELS}
            refined.worded.append(memory.reword(ids, wording, job.settings.title, unproven))
    return refined


def _open_lessons(memory: Memory, limit: int) -> list[Lesson]:
    """What a person has worded or decided is left alone."""
    stored = memory.contents().parts
    lessons = (each for each in memory.lessons(status=["supported"]) if all(map(stored.get, each.runs)))
    return [
        each for each in lessons if each.runs and not (each.is_curated or each.worded_by or each.project)
    ][:limit]


def _grouped(job: ModelJob, lessons: list[Lesson]) -> list[list[Lesson]]:
    if len(lessons) < 2:
        return [lessons] if lessons else []
    place = {lesson.id: number for number, lesson in enumerate(lessons)}

    def check(reply: Groups) -> None:
        named = [key for group in reply.groups for key in group]
        if len(named) != len(set(named)) or set(named) - place.keys():
            raise ValueError("use only the ids given, each at most once")

    prompt = render("group_lessons", lessons=_listed(lessons))
    (reply,) = job.ask_all([question("group-lessons", prompt, Groups, check=check)])
    if isinstance(reply, UnusableReplyError):
        raise reply
    groups = [sorted(map(place.__getitem__, group)) for group in reply.groups if group]
    groups += [[number] for number in place.values() if not any(number in group for group in groups)]
    return [[lessons[number] for number in group] for group in sorted(groups)]


def _listed(lessons: Sequence[Lesson]) -> str:
    lines = (json.dumps(each.model_dump(include={"id", *LABELS}), ensure_ascii=False) for each in lessons)
    return fence("\n".join(lines))


def _group(memory: Memory, job: ModelJob, lessons: list[Lesson]) -> _Group:
    """Where there are too many runs to show, each lesson has its share of those shown."""
    in_turn = (run for runs in zip_longest(*(lesson.runs for lesson in lessons)) for run in runs if run)
    room, keys = min(job.room * 3 // 4, _TOKENS_A_LESSON), {lesson.id for lesson in lessons}
    runs = [memory.store.run(run) for run in list(dict.fromkeys(in_turn))[: min(_MOST_RUNS, room // 500)]]
    shown, parts = [], memory.contents().parts
    for run in runs:
        failure = memory.store.diagnosis(run.id).failure
        focus = [part.step for part in parts[run.id] if part.key in keys and part.step]
        budget = min(_TOKENS_A_RUN, room // len(runs))
        shown.append(excerpt_of(run, budget, focus=focus, ending=failure.summary if failure else ""))

    def check(reply: Wording) -> None:
        text = " ".join(getattr(reply, name) for name in LABELS)
        if len(text) > _LONGEST or not reply.advice.strip():
            raise ValueError(f"give advice, and keep the three texts within {_LONGEST} characters together")
        if value := next((value for run in runs for value in _particulars(run, text)), None):
            raise ValueError(f"{value} belongs to one task; word the lesson without it")

    prompt = render(
        "word_lesson",
        note=DATA_NOTE,
        lessons=_listed(lessons),
        instructions=fence(shorten(Masker(runs[0]).mask(runs[0].instructions), room // 8)),
        runs=[each.text for each in shown],
    )
    return _Group(lessons, shown, question(f"word-{lessons[0].id}", prompt, Wording, check=check))


def _particulars(run: Run, text: str) -> Iterator[str]:
    """The ids of a run and the answers that its checker expected, where a text repeats them."""
    failure = run.failure
    calls = [
        *(call for step in run.steps for call in step.calls),
        *((failure and failure.expected_calls) or ()),
    ]
    values = {value for call in calls for value in extract_values(call.arguments) if re.search(r"\d", value)}
    values = {value for value in values if len(value) > 3}
    if failure:
        values |= {*failure.expected_answers, *(test.name.rpartition("::")[2] for test in failure.tests)}
    for value in sorted(filter(str.strip, values)):
        if value not in run.instructions and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text):
            yield value


def _unproven(runs: Sequence[Excerpt], reply: Wording) -> list[str]:
    return [
        each.run.id
        for number, each in enumerate(runs, 1)
        if not any(proof.run == number and each.gate(proof.step, proof.quote) for proof in reply.true_of)
    ]
