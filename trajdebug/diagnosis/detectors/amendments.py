"""A change made with a figure that the user had since corrected."""

import re
from collections.abc import Iterator

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.voices import user_words
from trajdebug.analysis.words import NUMBER_WORDS
from trajdebug.diagnosis.findings import Finding

_CORRECTS = Cue(
    r"make (?:it|that)\b",
    r"actually\b",
    r"i meant\b",
    r"correction\b",
    r"change (?:it|that) to\b",
    r"should be\b",
    r"instead\b",
    "改[成为到]",
    "说错了",
)
_DIGITS = re.compile(r"\d{1,20}")
_SPELT = re.compile(rf"\b(?:{'|'.join(word for word, number in NUMBER_WORDS.items() if number > 1)})\b")
_MOST_CORRECTIONS = 20


def _figures(text: str) -> set[str]:
    written = {str(NUMBER_WORDS[word]) for word in _SPELT.findall(text.lower())}
    return written.union(digits.lstrip("0") for digits in _DIGITS.findall(text)) - {""}


def _without_dates(arguments: str) -> str:
    return re.sub(r"\d{4}-\d\d-\d\d", "", arguments)


def detect(context: Context) -> Iterator[Finding]:
    words = context.shared(user_words)
    corrections = [hit for hit in words.first_by_step(_CORRECTS).values() if hit.step]
    for hit in corrections[:_MOST_CORRECTIONS]:
        earlier = _figures(" ".join(passage.text for passage in words.passages if passage.step < hit.step))
        new = _figures(hit.sentence if hit.match[0] == "instead" else hit.rest.partition(",")[0]) - earlier
        # The figure that was replaced is about as long as the new one, and is never said again.
        again = _figures(" ".join(passage.text for passage in words.passages if passage.step > hit.step))
        old = {figure for figure in earlier - again if any(abs(len(figure) - len(n)) <= 1 for n in new)}
        changes = [call for call in context.shared(attempts) if call.changes and call.step > hit.step]
        if not old or any(new & _figures(_without_dates(call.call.arguments)) for call in changes):
            continue
        for call in changes:
            stale = next((leaf for _, leaf in call.leaves if _states(leaf, old, words.text)), None)
            if stale is not None:
                yield Finding.of(
                    "horizon.corrected",
                    "task",
                    call.quote(str(stale)),
                    hit.quote,
                    object=f"the user's correction in step {hit.step}",
                    explanation=f"{call.label} still used {cite(str(stale))} after the user had said "
                    f"{hit.cite()}.",
                    advice=f"Build the arguments of {call.label} from the user's latest words, "
                    "not their first.",
                    strength=0.75,
                    mark=call.quote_result(),
                )
                break


def _states(argument: object, figures: set[str], said: str) -> bool:
    """Whether an argument is one of the figures, or a phrase of the user's that holds one."""
    text = str(argument).lower()
    is_phrase = " " in text or not text.isascii()
    return text in figures or (is_phrase and bool(_figures(text) & figures) and text in said)
