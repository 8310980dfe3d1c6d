"""A diagnosis as text for the terminal."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from trajdebug.analysis.quotes import Quote, cite
from trajdebug.diagnosis.records import STATE_MEANINGS, Candidate, Diagnosis
from trajdebug.diagnosis.wording import (
    FAILURE_TITLES,
    SIGNS,
    episodes_headline,
    finding,
    grounds_of,
    no_finding,
    place_of,
    ways_forward,
    worth_reading,
)
from trajdebug.text import count, one_line

_RUNNERS_UP = 3
_LONGEST_STRETCH = 3
_QUOTE_CHARACTERS = 400
_SUMMARY_CHARACTERS = 300
_LABEL_WIDTH = 14
_WAYS = {
    "Say how it failed": "--failure TEST_REPORT, --expected TEXT or --results TABLE",
    "Add a passing run": "analyze it with the same task_id, or use trajdebug compare",
    "Ask a model": "--model NAME, or --model-command COMMAND with no key",
}


def verdict(diagnosis: Diagnosis) -> str:
    outcome = "outcome unknown" if diagnosis.outcome == "unknown" else diagnosis.outcome
    facts = [
        f"run {diagnosis.run}",
        count(diagnosis.steps, "step"),
        outcome,
        diagnosis.model or diagnosis.engine,
    ]
    lines = [f"{diagnosis.file} ({', '.join(facts)})"]
    if headline := episodes_headline(diagnosis):
        lines += [f"{headline}.", *_episodes(diagnosis)]
    if not (headline and any(episode.sign for episode in diagnosis.episodes)):
        lines += _answer(diagnosis)
    if states := Counter(instance.state for instance in diagnosis.instances):
        tally = ", ".join(f"{states[state]} {state}" for state in STATE_MEANINGS if states[state])
        lines.append(labelled("Errors", tally))
    return "\n".join(lines)


def _answer(diagnosis: Diagnosis) -> Iterator[str]:
    if failure := diagnosis.failure:
        yield f"{FAILURE_TITLES[failure.kind]}: {one_line(failure.summary, _SUMMARY_CHARACTERS)}"
    if critical := finding(diagnosis):
        yield from _critical(critical)
        others = [each for each in diagnosis.ranking[1:] if each.grounds != "position"]
        yield from _steps("Also", others[:_RUNNERS_UP])
    elif not diagnosis.steps:
        yield "The log holds a prompt and no steps, so there was nothing to check."
    else:
        yield no_finding(diagnosis)
        yield from _steps("Read first", worth_reading(diagnosis))
        for place, way in enumerate(ways_forward(diagnosis)):
            yield labelled("" if place else "To find out", f"{way}: {_WAYS[way]}")


def _episodes(diagnosis: Diagnosis) -> Iterator[str]:
    """Those that went wrong, in full. A long stretch of others takes one line."""
    blamed = {candidate.step: candidate for candidate in diagnosis.ranking}
    for is_wrong, group in groupby(diagnosis.episodes, key=lambda episode: episode.sign is not None):
        stretch = list(group)
        if not is_wrong and len(stretch) > _LONGEST_STRETCH:
            yield labelled(f"  {stretch[0].first}-{stretch[-1].last}", f"({len(stretch)} other requests)")
            continue
        for episode in stretch:
            mark = "✗" if episode.sign else " "
            yield labelled(f"{mark} {episode.first}-{episode.last}", one_line(episode.task, 80))
            if episode.sign:
                critical = blamed.get(episode.critical or 0)
                is_quoted = critical and critical.reference == episode.correction
                said = f": {cite(episode.correction, 200)}" if episode.correction and not is_quoted else ""
                yield labelled("", f"{SIGNS[episode.sign].capitalize()}{said}.")
                if critical:
                    role = "Read first" if critical.grounds == "position" else "Critical"
                    yield labelled("", f"{role}: step {critical.step}. {critical.summary}")


def _critical(critical: Candidate) -> list[str]:
    standing = f"confidence {critical.confidence:.0%}, from {grounds_of(critical)}"
    lines = [
        f"Critical step: {critical.step}, by {one_line(critical.actor, 60)} ({standing})",
        labelled("Why", critical.summary),
    ]
    if critical.commitment:
        lines.append(labelled("What it did", _quoted(critical.commitment)))
    if critical.reference and critical.basis == "evidence":
        lines.append(labelled("Against", _quoted(critical.reference)))
    if critical.advice:
        lines.append(labelled("Next time", critical.advice))
    return lines


def _steps(label: str, candidates: list[Candidate]) -> list[str]:
    return [
        labelled("" if place else label, f"step {candidate.step}: {one_line(candidate.summary, 200)}")
        for place, candidate in enumerate(candidates)
    ]


def _quoted(quote: Quote) -> str:
    return f'{place_of(quote)}: "{one_line(quote.text, _QUOTE_CHARACTERS)}"'


def labelled(label: str, text: str) -> str:
    """Folded to one paragraph, so that a log's own lines cannot pass for ours."""
    return textwrap.fill(
        " ".join(text.split()),
        width=max(min(shutil.get_terminal_size((100, 24)).columns, 110), 40),
        initial_indent=f"  {label}".ljust(_LABEL_WIDTH + 1),
        subsequent_indent=" " * (_LABEL_WIDTH + 1),
        break_long_words=False,
        break_on_hyphens=False,
    )
