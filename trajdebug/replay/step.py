"""Puts one step to the agent's model again, with and without help. No tool is run."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from trajdebug.diagnosis.judge.questions import UnusableReplyError, render
from trajdebug.evaluation.scores import Rate, rate
from trajdebug.ingest import Record
from trajdebug.llm import ModelJob
from trajdebug.llm.questions import Chat, Turn, next_turn, question
from trajdebug.memory.export import to_prompt
from trajdebug.memory.records import Lesson
from trajdebug.replay.case import Case, Mistake
from trajdebug.replay.statistics import Effect, describe, effect
from trajdebug.text import clip, count, fence

SAMPLES = 8
VERDICTS = {True: "same mistake", False: "not the same", None: "not judged"}

_LONGEST_TURN = 4000
_EFFECTS: dict[Effect, str] = {
    "better": "That is clearly less often than without help.",
    "worse": "That is clearly more often than without help: it makes things worse.",
    "unclear": "That is no clear difference.",
}


class Help(NamedTuple):
    """What one arm adds to the history. The control adds nothing."""

    name: str = "As it was"
    guidance: str = ""
    system_prompt: str | None = None
    """Takes the place of the logged one."""
    lessons: Sequence[Lesson] = ()


class Sample(Record):
    turn: Turn | None
    repeated: bool | None
    """Whether it makes the same mistake. None when there was no usable reply, or no usable judgement."""
    judged_by: Literal["call", "model"] | None
    reason: str = ""


class Arm(Record):
    name: str
    lessons: list[str]
    samples: list[Sample]
    repeats: Rate
    effect: Effect | None = None
    """Against the control, which has none."""

    def __str__(self) -> str:
        judges = [sample.judged_by for sample in self.samples]
        ways = {"call": "Judged by their calls", "model": "Judged by the model", None: "Not judged"}
        how = " ".join(f"{words}: {judges.count(way)}." for way, words in ways.items() if way in judges)
        silent = sum(1 for sample in self.samples if sample.turn and not sample.turn.calls)
        parts = [
            f"The mistake came back in {describe(self.repeats)}.",
            _EFFECTS[self.effect] if self.effect else "",
            how,
            f"Made no call: {silent}." if silent else "",
        ]
        return " ".join(filter(None, parts))


class StepReplay(Record):
    """The object that ``replay --model … --json`` prints."""

    run: str
    step: int
    model: str
    mistake: Mistake
    arms: list[Arm]
    """The control comes first."""

    def caveat(self) -> str:
        control = self.arms[0].repeats
        if control.hits or not control.of:
            return ""
        return (
            f"Without help this model did not make the mistake in {count(control.of, 'sample')}, "
            "so this replay cannot show that anything prevents it."
        )


class Judgement(Record):
    reason: str
    same_mistake: bool


def helps_for(case: Case, lessons: Sequence[Lesson] = (), system_prompt: str | None = None) -> list[Help]:
    """The control, then an arm for each lesson and for the prompt; without those, one for the guidance."""
    chosen = [Help(f"With lesson {lesson.id}", lessons=[lesson]) for lesson in lessons]
    chosen += [Help("With the new prompt", system_prompt=system_prompt)] if system_prompt is not None else []
    return [Help(), *(chosen or [Help("With the guidance", guidance=case.guidance)])]


def questions(case: Case, helps: Sequence[Help], samples: int) -> list[Chat]:
    prompts = [_messages(case, each) for each in helps]
    return [next_turn(f"turn-{n}", messages, case.tools) for messages in prompts for n in range(samples)]


def replay_step(job: ModelJob, case: Case, helps: Sequence[Help], samples: int = SAMPLES) -> StepReplay:
    """The first of ``helps`` is the control. Raises AwaitingRepliesError while batch replies are awaited."""
    judged = _judge(job, case, job.ask_all(questions(case, helps, samples), run=case.run))
    arms: list[Arm] = []
    for place, each in enumerate(helps):
        own = judged[place * samples : (place + 1) * samples]
        verdicts = [sample.repeated for sample in own if sample.repeated is not None]
        repeats = rate(sum(verdicts), len(verdicts))
        arm = Arm(
            name=each.name, lessons=[lesson.id for lesson in each.lessons], samples=own, repeats=repeats
        )
        arm.effect = effect(arms[0].repeats, repeats) if arms else None
        arms.append(arm)
    return StepReplay(run=case.run, step=case.step, model=job.settings.title, mistake=case.mistake, arms=arms)


def turn_text(turn: Turn) -> str:
    return "\n".join(filter(None, [turn.text, *(f"{call.name} {call.arguments}" for call in turn.calls)]))


def deeds_first(turn: Turn) -> str:
    """For a line that will be clipped, in which long reasoning would hide the calls."""
    return f"{turn_text(Turn(calls=turn.calls))} {turn.text}".strip()


def _messages(case: Case, added: Help) -> list[Any]:
    logged = [message["content"] for message in case.messages if message["role"] == "system"]
    parts = [*(logged if added.system_prompt is None else [added.system_prompt]), to_prompt(added.lessons)]
    system = "\n\n".join(filter(None, parts))
    return [
        *([{"role": "system", "content": system}] if system else []),
        *(message for message in case.messages if message["role"] != "system"),
        *([{"role": "user", "content": added.guidance}] if added.guidance else []),
    ]


def _judge(job: ModelJob, case: Case, replies: list[Turn | UnusableReplyError]) -> list[Sample]:
    """The judge is not told which arm a reply is from, and reads replies that are alike once."""
    mistake = case.mistake
    turns = (reply for reply in replies if isinstance(reply, Turn))
    unclear = list(dict.fromkeys(turn_text(turn) for turn in turns if mistake.repeated_by(turn) is None))
    shown = {
        "mistake": fence(mistake.description),
        "old": fence(clip(turn_text(mistake.turn), _LONGEST_TURN)),
    }
    prompts = (render("same_mistake", new=fence(clip(text, _LONGEST_TURN)), **shown) for text in unclear)
    asked = [question("same-mistake", prompt, Judgement) for prompt in prompts]
    judgements = dict(zip(unclear, job.ask_all(asked, run=case.run), strict=True))

    def sample(reply: Turn | UnusableReplyError) -> Sample:
        if not isinstance(reply, Turn):
            return Sample(turn=None, repeated=None, judged_by=None, reason=str(reply))
        if (repeated := mistake.repeated_by(reply)) is not None:
            return Sample(turn=reply, repeated=repeated, judged_by="call")
        found = judgements[turn_text(reply)]
        if not isinstance(found, Judgement):
            return Sample(turn=reply, repeated=None, judged_by=None, reason=str(found))
        return Sample(turn=reply, repeated=found.same_mistake, judged_by="model", reason=found.reason)

    return [sample(reply) for reply in replies]
