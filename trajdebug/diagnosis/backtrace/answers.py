"""An expected answer: where did the given one come from, and had the right one come up?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import without_code
from trajdebug.analysis.ending import answer, gives_up
from trajdebug.analysis.graph import is_supplied
from trajdebug.analysis.quotes import Quote, cite, quote_around, sentence_bounds
from trajdebug.analysis.values import normal_number
from trajdebug.analysis.voices import user_turns
from trajdebug.analysis.words import topic_words
from trajdebug.diagnosis.backtrace.wording import quote_failure, traced
from trajdebug.diagnosis.findings import PROOF, Finding
from trajdebug.ingest import Failure

_NUMBER = re.compile(r"(?<![\w.,/:-])\d[\d,]*(?:\.\d+)?(?![\w/:-]|[.)] )")
_ADDRESS = re.compile(r"\b(?:https?|ftp)://[^\s)\]>\"'`*]+")
_STRESSED = re.compile(r"\*\*([^*\n]{1,80}?)\*\*(?!:)|(?<=\bis )[\"“]([^\"”\n]{1,60})[\"”]")
_LEADS_TO_ANSWER = re.compile(r"(?i)\b(?:is|are|was|were|be|answer)\b(?: \w+ly)?[\s:*$€£\"“\\(]*$")
_SHORTEST_DISTINCTIVE = 3
_CLOSING_TURNS = 4
_LONGEST_ANSWER = 120


class Mention(NamedTuple):
    quote: Quote
    supplied: bool


def given_answer(context: Context) -> tuple[str, Quote] | None:
    """The answer that the log marks as such, else the closing words that have the expected one's shape."""
    expected = _unsaid(context)
    final = context.shared(answer)
    if final and final.explicit and len(text := final.text.strip("*.$ \"'")) <= _LONGEST_ANSWER:
        return text, final.quote
    talking = bool(context.shared(user_turns))
    spoken = [step for step in context.agent_steps if step.text.strip()]
    asked = topic_words(context.run.task[-1500:])
    for step in reversed(spoken if talking else spoken[-_CLOSING_TURNS:]):
        text = without_code(step.text)
        stated = [
            span
            for span in _like(expected, text)[-40:]
            if not _find(text[slice(*span)], context.run.task)
            and (talking or _states_answer(text, span, asked))
        ]
        if stated:
            # What is stressed or close in length is the answer; of equals, the last is the conclusion.
            start, end = max(
                reversed(stated),
                key=lambda span: (
                    _is_stressed(text, span),
                    -abs(len(text[slice(*span)].replace(",", "")) - len(expected)),
                ),
            )
            return text[start:end].rstrip(".,"), quote_around(step.step, "text", step.text, start, end)
    return None


def _states_answer(text: str, span: tuple[int, int], asked: frozenset[str]) -> bool:
    """Whether these words complete a statement about what was asked: "the total saved is 120"."""
    sentence = text[slice(*sentence_bounds(text, *span))].lower()
    completes = _LEADS_TO_ANSWER.search(text, max(0, span[0] - 30), span[0])
    return bool(completes) and ("answer" in sentence or len(topic_words(sentence) & asked) >= 2)


def _is_stressed(text: str, span: tuple[int, int]) -> bool:
    return "**" in text[max(0, span[0] - 3) : span[0]]


def origin_of_answer(context: Context) -> Mention | None:
    given = context.shared(given_answer)
    if given is None:
        return None
    text, stated = given
    parts = [part for part in re.split(r"[,;] ", text) if not _find(part, _unsaid(context))] or [text]
    if len(parts[0]) < _SHORTEST_DISTINCTIVE or (parts[0].isalpha() and parts[0].islower()):
        return _first_mention(context, parts[0], stressed=True) or Mention(stated, False)
    return _first_mention(context, parts[0]) or Mention(stated, False)


def summary(context: Context) -> str:
    """The answer given, the one expected and where the first came from; empty if the log does not say."""
    expected, given = _unsaid(context), context.shared(given_answer)
    origin = context.shared(origin_of_answer)
    if not expected or not given or not origin or gives_up(context) or _find(expected, given[0]):
        return ""
    return (
        f"The answer was {cite(given[0])}, which first appears at step {origin.quote.step}, "
        f"and should have been {cite(expected)}."
    )


def trace(context: Context, failure: Failure) -> Iterator[Finding]:
    expected, given = _unsaid(context), context.shared(given_answer)
    origin = context.shared(origin_of_answer)
    if not given or not origin or not summary(context):
        return
    right = _first_mention(context, expected) if len(expected) >= _SHORTEST_DISTINCTIVE else None
    supplied = origin.supplied and origin.quote.step < given[1].step
    source = "in a result" if supplied else "in the agent's own words"
    story = [
        f"The answer was {cite(given[0])} and should have been {cite(expected)}.",
        f"It first appears at step {origin.quote.step}, {source}: {cite(origin.quote, 180)}.",
    ]
    if right:
        story.append(f"The right one had come up at step {right.quote.step}: {cite(right.quote)}.")
        cause = "passes over the right answer after it came up"
        advice = (
            "Before answering, check every candidate that came up against each condition of the question."
        )
    elif supplied:
        story.append(
            "The right one never comes up in the run." if len(expected) >= _SHORTEST_DISTINCTIVE else ""
        )
        cause = "answers with the first plausible value that a tool returned"
        advice = (
            "Check that a value from a tool meets each condition of the question before answering with it."
        )
    else:
        cause = "answers with a value of its own that no tool confirmed"
        advice = "Work the answer out with a tool, from data that you looked up, rather than in your head."
    yield traced(
        # In a conversation the statement itself is the mistake; elsewhere it is the end of a longer search.
        "statement" if context.shared(user_turns) else "answer",
        origin.quote,
        quote_failure(failure, expected.partition("\n")[0]),
        *story,
        object="the answer",
        cause=cause,
        advice=advice,
        strength=0.7 if context.shared(user_turns) else PROOF,
    )


def _unsaid(context: Context) -> str:
    """The first expected answer that the agent did not give."""
    expected = context.run.failure.expected_answers if context.run.failure else []
    said = "\n".join(step.text for step in context.agent_steps) if len(expected) > 1 else ""
    return next((each for each in expected if not _find(each, said)), next(iter(expected), "")).strip()


def _like(expected: str, text: str) -> list[tuple[int, int]]:
    if _NUMBER.fullmatch(expected.strip("$€£% ")):
        return [match.span() for match in _NUMBER.finditer(text)]
    if _ADDRESS.match(expected):
        return [match.span() for match in _ADDRESS.finditer(text)]
    stressed = (match.span(match.lastindex or 0) for match in _STRESSED.finditer(text))
    return [span for span in stressed if not text[slice(*span)].endswith(":")]


def _find(value: str, text: str) -> tuple[int, int] | None:
    """Where a text holds a value as a whole, however a number is grouped."""
    bare = value.strip("$€£% ")
    if _NUMBER.fullmatch(bare):
        digits = ",?".join(map(re.escape, normal_number(bare)))
        pattern = rf"(?<![\w.,/:-]){digits}(?:\.?0+(?<=\.0)|\.00|(?<=\.\d)0)?(?![\w/:-]|[.,]\d)"
    else:
        pattern = rf"(?<!\w){re.escape(value)}(?!\w)"
    match = re.search(pattern, text, re.IGNORECASE) if value else None
    return match.span() if match else None


def _first_mention(context: Context, value: str, *, stressed: bool = False) -> Mention | None:
    """With ``stressed``, only where it stands out, since a short figure turns up everywhere."""
    for step in context.agent_steps:
        for field, text in step.fields():
            span = _find(value, text)
            if span and (not stressed or _is_stressed(text, span)):
                return Mention(quote_around(step.step, field, text, *span), is_supplied(step, field))
    return None
