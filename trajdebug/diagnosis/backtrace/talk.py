"""Where a conversation speaks of a call, or of a value in it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.effects import name_words, resources_of
from trajdebug.analysis.quotes import Quote, cite, code_span, quote_span, sentences
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import stem, topic_words
from trajdebug.ingest import Call, Step

_DECLINES = Cue(
    r"cannot\b", r"can't\b", r"unable to\b", r"not (?:be )?(?:able|allowed|eligible|possible|permitted)\b",
    r"does not (?:allow|qualify|permit|meet)", r"won't be able", "无法", "不能",
)  # fmt: skip
_ASKS = re.compile(r"(?i)\b(?:need|provide|please|require)\b|\?")
_VAGUE_VERBS = frozenset(("update", "modify", "change", "edit", "set", "add", "create", "send", "issue"))


def record_of(call: Call) -> str:
    return next(iter(resources_of(call)), "")


def is_distinctive(value: str) -> bool:
    """Whether it is an id or a date, which has to be looked up, rather than a word or a figure."""
    return len(value) > 4 and any(map(str.isdigit, value)) and not value.replace(".", "").isdigit()


def _whole(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.,:-]){re.escape(value)}(?![\w-]|[.,:]\d)", re.IGNORECASE)


def first_seen(context: Context, value: str, before: int) -> str | None:
    if not is_distinctive(value):
        return None
    for step in context.run.steps[: before - 1]:
        if step.role == "user" and value in step.text:
            return f"given by the user at step {step.step}"
        for call in step.calls:
            if value in (call.result or ""):
                return f"in the result of {code_span(call.name)} at step {step.step}"
    return "in the task" if value in context.run.task else None


def first_said(context: Context, value: str, path: str, before: int) -> str:
    """Where a wrong value entered the talk. A plain figure counts only beside the argument's name."""
    pattern = _whole(value)
    turns = [step for step in context.run.steps[:before] if step.role != "environment"]
    for said in _sentences(turns) if value else ():
        words = re.sub(r"^\d+\. ", "", said.text)
        if pattern.search(words) and (len(value) > 2 or _mentions(words, name_words(path))):
            who = "the user" if context.run.step(said.step).role == "user" else "the agent"
            return f"That value first comes up at step {said.step}, where {who} says {cite(said, 200)}."
    return ""


def last_mention(steps: Sequence[Step], call: Call, *, of_record: bool = False) -> Quote | None:
    """The first sentence about a call, or about its record, in steps that are given latest first."""
    prose = (said for said in _sentences(steps) if len(said.text.split()) > 3 and said.text[-1] != ":")
    if of_record:
        return next((said for said in prose if record_of(call) in said.text), None)
    return next((said for said in prose if _is_about(said.text, call)), None)


def last_request_for_record(steps: Sequence[Step], call: Call) -> Quote | None:
    """Where the agent asks the user for the id that a call needs, in steps that are given latest first."""
    leaves = argument_leaves(parse_json(call.arguments))
    key = next((" ".join(name_words(key)) for key, leaf in leaves if str(leaf).endswith(record_of(call))), "")
    return next(
        (said for said in _sentences(steps) if key and key in said.text.lower() and _ASKS.search(said.text)),
        None,
    )


def refusal_of(context: Context, call: Call) -> Quote | None:
    """Where the agent says that such a call cannot be made, if possible of this very record."""
    record = record_of(call)
    declined = [
        hit
        for hit in context.shared(agent_words).find(_DECLINES)
        if hit.passage.field == "text"
        and _is_about(hit.quote.text, call)
        and not hit.sentence.startswith("if ")
    ]
    best = max(declined, key=lambda hit: (record in hit.quote.text, record in hit.passage.text), default=None)
    return best.quote if best else None


def _is_about(text: str, call: Call) -> bool:
    """A tool is known by its verb, such as "cancel", or by its object after a vague one like "update"."""
    words = name_words(call.name)
    return _mentions(text, words[-1:] if not _VAGUE_VERBS.isdisjoint(words[:1]) else words[:1])


def _mentions(text: str, words: Iterable[str]) -> bool:
    """One stem may open another, as with "bags" and "baggage"."""
    stems = [stem(word) for word in words if len(word) > 2]
    return any(ours.startswith(its) or its.startswith(ours) for its in topic_words(text) for ours in stems)


def _sentences(steps: Sequence[Step]) -> Iterator[Quote]:
    for step in steps:
        for field, text in (("thought", step.thought), ("text", step.text)):
            yield from (quote_span(step.step, field, text, *bounds) for bounds in sentences(text[:6000]))
