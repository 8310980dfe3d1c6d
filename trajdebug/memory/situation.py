"""Finds what was asked in a run, which recall compares new tasks with."""

import re

from trajdebug.analysis.terms import terms_of
from trajdebug.ingest import Run

_TAG = re.compile(r"</?[A-Za-z_][\w-]{0,40}>")
_ELEMENT = re.compile(r"(?s)\s*<(\w{0,20}(?:task|issue|description|request|question)\w{0,20})>(.*?)</\1>")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n+")
_WISH = re.compile(
    r"(?i)\b(?:need|want|like to|please|can you|could you|can i|could i|hoping|help)\b|想|请|帮|要"
)
_OPENING = 600


def opening_of(task: str) -> str:
    """The start of a task, without markup and without a line that only introduces it."""
    # A task that opens with an element has the request in it, and standing instructions after it.
    element = _ELEMENT.match(task[:4000])
    lines = [
        line for line in _TAG.sub("\n", element[2] if element else task[:4000]).splitlines() if line.strip()
    ]
    if len(lines) > 1 and lines[0].rstrip().endswith((":", "：")):
        del lines[0]
    return " ".join(" ".join(lines).split())[:_OPENING]


def request_before(run: Run, step: int, topic: set[str]) -> str:
    """The sentence in which the user asked for what this step did, else the start of the task."""
    opening = opening_of(run.task)
    turns = [turn.text[:_OPENING] for turn in run.steps[: step - 1] if turn.role == "user"][-30:]
    if not turns:
        return opening
    sentences = [part.strip() for text in (opening, *turns) for part in _SENTENCE_END.split(text)]

    def aptness(sentence: str) -> tuple[int, bool]:
        terms, wish = terms_of(sentence), bool(_WISH.search(sentence))
        return (min(len(terms & topic), 2) + wish if len(terms) >= 2 else 0), wish

    best = max(sentences, key=aptness)
    return best if aptness(best)[0] else opening
