"""A bounded ledger that stands in for the history of a long run, kept by validated patches."""

from functools import partial

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case, quoted_line
from trajdebug.diagnosis.judge.questions import Question
from trajdebug.diagnosis.judge.replies import MOST_EDITS, LedgerPatch
from trajdebug.diagnosis.judge.snapping import snap
from trajdebug.diagnosis.judge.transcript import Window
from trajdebug.ingest import Run
from trajdebug.text import estimate_tokens, one_line

Key = tuple[str, str]


class Ledger:
    """Constraints, facts and open commitments, each an exact quote under a short key."""

    def __init__(self, run: Run, budget: int) -> None:
        self._run = run
        self._budget = budget
        self._lines: dict[Key, str] = {}

    def __str__(self) -> str:
        return "\n".join(self._lines.values())

    def apply(self, patch: LedgerPatch) -> None:
        """Apply all of a patch, or raise ValueError and change nothing."""
        for (section, name), quote in validate(self._run, patch).items():
            self._lines.pop((section, name), None)
            if quote:
                self._lines[section, name] = (
                    f"- {section}, {quoted_line(name)}: step {quote.step} {quoted_line(quote.text)}"
                )
        while estimate_tokens(str(self)) > self._budget:
            # The oldest entry goes first, and constraints last: they bind until the end of the run.
            del self._lines[min(self._lines, key=lambda key: key[0] == "constraints")]


def validate(run: Run, patch: LedgerPatch) -> dict[Key, Quote | None]:
    if len(patch.edits) > MOST_EDITS:
        raise ValueError(f"the patch has {len(patch.edits)} edits; keep the {MOST_EDITS} that matter most")
    edits: dict[Key, Quote | None] = {}
    for edit in patch.edits:
        quote = snap(run, edit.quote.step, edit.quote.text) if edit.quote else None
        if edit.quote and not quote:
            raise ValueError(f"the quote for {quoted_line(edit.key, 60)} is not in step {edit.quote.step}")
        edits[edit.section, one_line(edit.key, 60).casefold()] = quote
    return edits


def ledgers_before(case: Case, windows: list[Window], budget: int) -> list[str]:
    """The ledger as it stands at the start of each window.

    Each patch is written from its own window alone, so that all can be asked in one round.
    """
    earlier = windows[:-1]
    questions = [_patch_question(case, number, window) for number, window in enumerate(earlier, 1)]
    ledger, states = Ledger(case.run, budget), [""]
    for window, patch in zip(earlier, case.asker.ask(questions), strict=True):
        if isinstance(patch, LedgerPatch):
            ledger.apply(patch)
        else:
            case.warnings.append(f"The ledger lacks {window}: {patch}")
        states.append(str(ledger))
    return states


def _patch_question(case: Case, number: int, window: Window) -> Question[LedgerPatch]:
    def check(patch: LedgerPatch) -> None:
        validate(case.run, patch)

    return case.question(
        f"ledger-{number}",
        LedgerPatch,
        check=check,
        stand_in=partial(stand_ins.patch, case.run, window.steps),
        task=quoted_line(case.run.task, 600),
        most=MOST_EDITS,
        log=window.text,
    )
