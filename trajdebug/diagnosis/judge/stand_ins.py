"""Made-up replies of typical size. They let an estimate walk through every round, and are never shown."""

from collections.abc import Sequence

from trajdebug.analysis.quotes import quote_action, quote_words
from trajdebug.diagnosis.judge import replies
from trajdebug.ingest import Run

_SENTENCE = "This sentence stands in for one that a model would write about a step of the run. "
_STEPS_PER_ERROR = 8


def conflicts(run: Run, steps: Sequence[int]) -> list[replies.TracedConflict]:
    wrong = [number for number in steps if number % _STEPS_PER_ERROR == 2][: replies.MOST_ERRORS]
    return [
        replies.TracedConflict(
            step=number,
            kind="history",
            object=f"object {number}",
            commitment=quote_action(run.step(number)).text,
            reference=_citation(run, number - 1),
            explanation=_SENTENCE,
            mark=_citation(run, number),
        )
        for number in wrong
    ]


def review(run: Run) -> replies.Review:
    errors = conflicts(run, range(1, len(run.steps) + 1))
    return replies.Review(needed=_SENTENCE * 2, ending=_SENTENCE * 2, errors=errors, **dict(verdict(1)))


def inquiry(run: Run) -> replies.Inquiry:
    """Asks to see every step, so that an estimate counts the most that an investigation can take."""
    return replies.Inquiry(**dict(review(run)), open=[replies.Span(first=1, last=len(run.steps))])


def triggers(run: Run, step: int) -> replies.Triggers:
    return replies.Triggers(triggers=[*conflicts(run, [step])])


def fate(run: Run, step: int) -> replies.Fate:
    return replies.Fate(resolution=None, mark=_citation(run, step))


def verdict(step: int) -> replies.ProvenVerdict:
    ranking = [replies.Choice(step=step, probability=0.3, summary=_SENTENCE * 2)] * 3
    return replies.ProvenVerdict(
        reasoning=_SENTENCE * 6, ranking=ranking, cause=_SENTENCE, advice=_SENTENCE, applies_when=_SENTENCE
    )


def _citation(run: Run, step: int) -> replies.Citation:
    return replies.Citation(step=step, text=quote_words(run.step(step)).text)
