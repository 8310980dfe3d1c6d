"""A diagnosis as text for the terminal."""

import shutil
import textwrap
from collections import Counter

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.records import STATE_MEANINGS, Candidate, Diagnosis
from trajdebug.text import count, one_line

_RUNNERS_UP = 3
_QUOTE_CHARACTERS = 400
_LABEL_WIDTH = 14


def verdict(diagnosis: Diagnosis) -> str:
    outcome = "outcome unknown" if diagnosis.outcome == "unknown" else diagnosis.outcome
    facts = [
        f"run {diagnosis.run}",
        count(diagnosis.steps, "step"),
        outcome,
        diagnosis.model or diagnosis.engine,
    ]
    lines = [f"{diagnosis.file} ({', '.join(facts)})"]
    if diagnosis.critical:
        lines += _critical(diagnosis.critical)
    elif diagnosis.outcome == "passed":
        lines.append("The log says that this run passed, so no step is blamed.")
    elif not diagnosis.steps:
        lines.append("The log holds a prompt and no steps, so there was nothing to check.")
    else:
        lines.append("No step to blame was found. That does not mean that the run passed.")
    for place, candidate in enumerate(diagnosis.ranking[1 : 1 + _RUNNERS_UP]):
        text = f"step {candidate.step} ({_standing(candidate)}): {one_line(candidate.summary, 160)}"
        lines.append(labelled("" if place else "Runners-up", text))
    if states := Counter(instance.state for instance in diagnosis.instances):
        tally = ", ".join(f"{states[state]} {state}" for state in STATE_MEANINGS if states[state])
        lines.append(labelled("Errors", tally))
    return "\n".join(lines)


def _critical(critical: Candidate) -> list[str]:
    lines = [
        f"Critical step: {critical.step}, by {one_line(critical.actor, 60)} ({_standing(critical)})",
        labelled("Why", critical.summary),
    ]
    if critical.commitment:
        lines.append(labelled("What it did", _quoted(critical.commitment)))
    if critical.reference:
        label = "Against" if critical.basis == "evidence" else "See also"
        lines.append(labelled(label, _quoted(critical.reference)))
    if critical.advice:
        lines.append(labelled("Next time", critical.advice))
    return lines


def _standing(candidate: Candidate) -> str:
    return f"confidence {candidate.confidence:.0%}" + (", unproven" if candidate.basis == "suspect" else "")


def _quoted(quote: Quote) -> str:
    return f'{f"step {quote.step}" if quote.step else "task"}: "{one_line(quote.text, _QUOTE_CHARACTERS)}"'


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
