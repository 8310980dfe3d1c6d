"""One change at a time to a correction, so that two people, or two tabs, do not erase each other's."""

from trajdebug.diagnosis.records import Correction, DismissedError
from trajdebug.ingest import TrajdebugError


def choose(correction: Correction, step: int | None, seen: int | None) -> Correction:
    """Make a step the critical one, or none. ``seen`` is the choice that it is meant to replace."""
    if correction.critical not in (seen, step):
        raise TrajdebugError("the critical step was changed elsewhere. Choose again to replace that choice")
    dismissed = [other for other in correction.dismissed if other != step]
    return _with_notes(
        correction.model_copy(update={"critical": step, "dismissed": dismissed}), notes_of(correction)
    )


def write_note(correction: Correction, step: int, text: str, seen: str) -> Correction:
    """Set the note on a step, or with 0 on the run. ``seen`` is the note that it is meant to replace."""
    notes = notes_of(correction)
    if notes.get(step, "") not in (seen, text):
        raise TrajdebugError("this note was changed elsewhere. Save again to replace it")
    return _with_notes(correction, notes | {step: text})


def dismiss(correction: Correction, what: int | DismissedError, *, undo: bool = False) -> Correction:
    """Mark a whole step, or one error, as not an error."""
    field = "dismissed" if isinstance(what, int) else "dismissed_errors"
    others = [other for other in getattr(correction, field) if other != what]
    return correction.model_copy(update={field: others if undo else [*others, what]})


def notes_of(correction: Correction) -> dict[int, str]:
    """Every note, by the step that it is on; 0 is the run."""
    notes = correction.other_notes | {correction.critical or 0: correction.note}
    return {step: text for step, text in notes.items() if text}


def _with_notes(correction: Correction, notes: dict[int, str]) -> Correction:
    others = {step: text for step, text in notes.items() if text}
    note = others.pop(correction.critical or 0, "")
    return correction.model_copy(update={"note": note, "other_notes": others})
