"""Turns the words that a model cites into a quote of the log, forgiving small slips in copying."""

import re

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.gate import locate
from trajdebug.ingest import Run

# Shorter words match too many places to be moved or mended with any confidence.
_SHORTEST_MENDED = 12
_LEAST_SIMILARITY = 90
_ELLIPSIS = re.compile(r"…|\.\.\.")
# A near miss that differs in one of these says something else than the log does.
_MEANING = re.compile(r"(?i)\d+|\b(?:no|not|never|cannot|true|false)\b|n['’]t\b|[不没未无]")


def snap(run: Run, step: int, words: str) -> Quote | None:
    """The passage of one step that the words were copied from, or None."""
    if not 0 <= step <= len(run.steps):
        return None
    words = words.strip()
    if quote := locate(run, Quote(step=step, text=words)):
        return quote
    if len(words) < _SHORTEST_MENDED:
        return None
    return _respaced(run, step, words) or _in_pieces(run, step, words) or _nearest(run, step, words)


def snap_anywhere(run: Run, step: int, words: str) -> Quote | None:
    """Like ``snap``, but exact words under a wrong step number are moved to the nearest step with them."""
    if quote := snap(run, step, words):
        return quote
    if len(words := words.strip()) < _SHORTEST_MENDED:
        return None
    for number in sorted(range(len(run.steps) + 1), key=lambda number: abs(number - step)):
        if any(words in text for _, text in run.fields(number)):
            return snap(run, number, words)
    return None


def _respaced(run: Run, step: int, words: str) -> Quote | None:
    """The same words in another case, or with other white space, emphasis or quotation marks."""
    filler = r"""(?:\\[nt]|[\s\\*`"'“”‘’])"""
    parts = [re.escape(part) for part in re.split(f"{filler}+", words) if part]
    if sum(map(len, parts)) < _SHORTEST_MENDED // 2:
        return None
    pattern = re.compile(f"{filler}*+".join(parts), re.IGNORECASE)
    for field, text in run.fields(step):
        if found := pattern.search(text):
            return Quote(step=step, text=found[0], field=field, start=found.start())
    return None


def _in_pieces(run: Run, step: int, words: str) -> Quote | None:
    """The longest piece of words that skip text or run on from a call's name, if every piece is real."""
    pieces = _ELLIPSIS.split(words)
    name, _, rest = words.partition(" ")
    if len(pieces) == 1 and step and any(call.name == name for call in run.step(step).calls):
        return snap(run, step, rest)
    if len(pieces) == 1:
        return None
    quotes = [snap(run, step, piece) for piece in pieces if piece.strip()]
    if None in quotes:
        return None
    return max(filter(None, quotes), key=lambda quote: len(quote.text), default=None)


def _nearest(run: Run, step: int, words: str) -> Quote | None:
    from rapidfuzz.fuzz import partial_ratio_alignment

    for field, text in run.fields(step):
        if len(text) < len(words) * _LEAST_SIMILARITY / 100:
            continue
        if match := partial_ratio_alignment(words, text, score_cutoff=_LEAST_SIMILARITY):
            start, end = _whole_words(text, match.dest_start, match.dest_end)
            if _MEANING.findall(text[start:end].lower()) == _MEANING.findall(words.lower()):
                return Quote(step=step, text=text[start:end], field=field, start=start)
    return None


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    def inside_word(position: int) -> bool:
        pair = text[position - 1 : position + 1]
        return len(pair) == 2 and pair.isascii() and pair.isalnum()

    while inside_word(start):
        start -= 1
    while inside_word(end):
        end += 1
    return start, end
