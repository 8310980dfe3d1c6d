"""Made-up replies of typical size. They let an estimate walk through every round, and are never shown."""

from collections.abc import Sequence

from trajdebug.analysis.quotes import quote_action, quote_words
from trajdebug.diagnosis.judge import replies
from trajdebug.ingest import Run

_SENTENCE = "This sentence stands in for one that a model would write about a step of the run. "
_STEPS_PER_ERROR = 8
_MOST_ERRORS = 6


def conflicts(run: Run, steps: Sequence[int]) -> list[replies.TracedConflict]:
    wrong = [number for number in steps if number % _STEPS_PER_ERROR == 2][:_MOST_ERRORS]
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
    return replies.Review(needed=_SENTENCE * 2, ending=_SENTENCE * 2, errors=errors, reasoning=_SENTENCE * 6)


def window_review(run: Run, steps: range) -> replies.WindowReview:
    return replies.WindowReview(errors=conflicts(run, steps), reasoning=_SENTENCE * 3)


def patch(run: Run, steps: range) -> replies.LedgerPatch:
    quotes = [_citation(run, number) for number in steps[:_MOST_ERRORS]]
    edits = [replies.LedgerEdit(section="facts", key=f"fact {quote.step}", quote=quote) for quote in quotes]
    return replies.LedgerPatch(edits=[edit for edit in edits if edit.quote and edit.quote.text])


def triggers(run: Run, step: int) -> replies.Triggers:
    return replies.Triggers(triggers=[*conflicts(run, [step])])


def fate(run: Run, step: int) -> replies.Fate:
    return replies.Fate(resolution=None, mark=_citation(run, step))


def verdict(step: int) -> replies.RevisedVerdict:
    ranking = [replies.Choice(step=step, probability=0.3, summary=_SENTENCE * 2)] * 3
    return replies.RevisedVerdict(
        reasoning=_SENTENCE * 6, ranking=ranking, advice=_SENTENCE, applies_when=_SENTENCE
    )


def _citation(run: Run, step: int) -> replies.Citation:
    return replies.Citation(step=step, text=quote_words(run.step(step)).text)
