"""Who said what: the agents' own words, the user's, and the rules they were given."""

import re

from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Passage, Prose
from trajdebug.analysis.quotes import Quote, quote_span, sentences
from trajdebug.analysis.reports import is_report
from trajdebug.analysis.words import topic_words
from trajdebug.ingest import Step

_BARE_TAG = re.compile(r"\s*</?[\w-]+>\s*")
_LONGEST_SEARCHED = 2500
_LONGEST_PLEASANTRY = 20


def reports(context: Context) -> dict[int, Step]:
    """The turns in which a sub-agent relays what its tool showed."""
    callers = {step.actor for step in context.agent_steps if step.calls}
    return {step.step: step for step in context.agent_steps if step.actor not in callers and is_report(step)}


def agent_words(context: Context) -> Prose:
    relayed = context.shared(reports)
    return Prose(
        Passage(step.step, field, text)
        for step in context.agent_steps
        if step.step not in relayed
        for field, text in (("thought", step.thought), ("text", step.text))
    )


def user_turns(context: Context) -> list[Step]:
    return [step for step in context.run.steps if step.role == "user"]


def is_conversation(context: Context) -> bool:
    """Whether the user has a say along the way. A closing word or a bare "go on" is none."""
    end = context.agent_steps[-1].step if context.agent_steps else 0
    return any(
        turn.step < end and len(turn.text) > _LONGEST_PLEASANTRY for turn in context.shared(user_turns)
    )


def user_words(context: Context) -> Prose:
    """The task and the user's later turns."""
    turns = (Passage(step.step, "text", step.text) for step in context.shared(user_turns))
    return Prose([Passage(0, "task", context.run.task), *turns])


def given_words(context: Context) -> Prose:
    """All that the agent was told to do: instructions, task and the user's later turns."""
    return Prose([Passage(0, "instructions", context.run.instructions), *context.shared(user_words).passages])


def _task_sentences(context: Context) -> list[tuple[frozenset[str], tuple[int, int]]]:
    text = next(context.run.opening(), ("", ""))[1][:_LONGEST_SEARCHED]
    prose = (bounds for bounds in sentences(text) if not _BARE_TAG.fullmatch(text, *bounds))
    return [(topic_words(text[slice(*bounds)]), bounds) for bounds in prose]


def quote_request(context: Context, about: str = "") -> Quote | None:
    """The sentence of the task that has most to do with a passage, else its first."""
    wanted = topic_words(about[:500])
    best = max(context.shared(_task_sentences), key=lambda sentence: len(wanted & sentence[0]), default=None)
    return quote_span(0, *next(context.run.opening()), *best[1]) if best else None
