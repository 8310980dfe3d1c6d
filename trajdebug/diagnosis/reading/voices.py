"""Who said what: the agents' own words, the user's, and the rules they were given."""

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.quoting import quote_span, sentence_bounds
from trajdebug.diagnosis.reading.cues import Passage, Prose
from trajdebug.diagnosis.reading.words import topic_words
from trajdebug.diagnosis.records import Quote
from trajdebug.graph import is_report
from trajdebug.ingest import Step

_LONGEST_SEARCHED = 6000


def reports(context: Context) -> dict[int, Step]:
    """The turns in which a sub-agent relays what its tool showed."""
    return {step.step: step for step in context.agent_steps if is_report(step)}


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


def user_words(context: Context) -> Prose:
    """The task and the user's later turns."""
    turns = (Passage(step.step, "text", step.text) for step in context.shared(user_turns))
    return Prose([Passage(0, "task", context.run.task), *turns])


def given_words(context: Context) -> Prose:
    """All that the agent was told to do: instructions, task and the user's later turns."""
    return Prose([Passage(0, "instructions", context.run.instructions), *context.shared(user_words).passages])


def quote_request(context: Context, about: str = "") -> Quote | None:
    """The sentence of the task that has most to do with a passage, else its first."""
    field, text = next(context.run.fields(0), ("", ""))
    wanted, position, sentences = topic_words(about[:1000]), 0, []
    while position < min(len(text), _LONGEST_SEARCHED):
        end = max(sentence_bounds(text, position, position + 1)[1], position + 1)
        if len(text[position:end].strip()) > 1:
            sentences.append((position, end))
        position = end
    if not sentences:
        return None
    best = max(sentences, key=lambda bounds: len(wanted & topic_words(text[slice(*bounds)])))
    return quote_span(0, field, text, *best)
