"""Lays failing tests, or a complaint, at the door of an edit."""

import re

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import cite, code_span
from trajdebug.diagnosis.backtrace.checking import how_it_was_checked, module_of
from trajdebug.diagnosis.backtrace.names import Complaint
from trajdebug.diagnosis.backtrace.passing_runs import passing_contexts
from trajdebug.diagnosis.backtrace.patch import Edit, base, edited_files, final_diff
from trajdebug.diagnosis.backtrace.wording import claim_of_success, closing, listed, traced
from trajdebug.diagnosis.findings import CLEAR, Finding
from trajdebug.ingest import FailedTest
from trajdebug.text import count

_PLAIN_WORDS = frozenset(("test", "tests", "spec", "unittest", "base", "basic", "core", "main", "misc"))
_LINES_SHOWN = 3


def finding(context: Context, found: list[Complaint], edit: Edit, named: str = "") -> Finding:
    """``named`` is what the failure names and the edit wrote, if that is why this edit was chosen."""
    call, tests = edit.call, [each.test for each in found if each.test]
    checked, lapse = how_it_was_checked(context, call, tests)
    broke = any(test.passed_before for test in tests)
    return traced(
        "edit",
        call.quote(edit.hunk.added[0] if edit.hunk else base(named or edit.file)),
        found[0].quote,
        _what_it_did(edit, named, broke),
        found[0].sentence,
        _elsewhere(context, tests),
        checked,
        closing(context, call.step),
        object=edit.file or f"the change in step {call.step}",
        cause=lapse.cause,
        advice=lapse.advice,
        strength=max(lapse.strength, CLEAR if named or broke else 0),
    )


def undone(context: Context, complaint: Complaint, edit: Edit) -> Finding:
    return traced(
        "undone",
        edit.call.quote(base(edit.file)),
        complaint.quote,
        f"Step {edit.call.step} takes back the change to {code_span(edit.file)}, and it is never made again.",
        complaint.sentence,
        claim_of_success(context, edit.call.step),
        object=edit.file,
        cause="takes back its fix and hands in no change",
        advice="Before finishing, read the diff that you are handing in, and check that the fix is in it.",
        strength=CLEAR,
    )


def _what_it_did(edit: Edit, named: str, broke: bool) -> str:
    step, file = edit.call.step, code_span(edit.file) if edit.file else "what was handed in"
    if edit.hunk is None:
        holds = f", and with it {code_span(named)}" if named and base(named) != base(edit.file) else ""
        text = str(dict(edit.call.leaves).get("content", ""))
        size = f": {count(len(text.encode()), 'byte')} that open {cite(text, 120)}" if text.strip() else ""
        return f"Step {step} is the last to write {file}{holds}{size}."
    old, new = (
        code_span(" ".join(lines[:_LINES_SHOWN]), 200) for lines in (edit.hunk.removed, edit.hunk.added)
    )
    change = f"replaces {old} with {new}" if edit.hunk.removed else f"adds {new}"
    verdict = "The likely cause is the change" if broke else "The fix that falls short is the change"
    return f"{verdict} to {file} at step {step}, which {change}."


def _elsewhere(context: Context, tests: list[FailedTest]) -> str:
    """Signs that the fix belonged in a file that the run left alone."""
    theirs = [edited_files(other) for other in context.shared(passing_contexts)]
    if theirs and (needed := set.intersection(*theirs) - edited_files(context)):
        files = listed([code_span(file) for file in sorted(needed)])
        return f"Every passing run of this task also changes {files}; this one does not."
    changed = " ".join(f"{hunk.file} {hunk.heading}" for hunk in context.shared(final_diff)).lower()
    modules = [module_of(test) for test in tests]
    subjects = {word for module in modules for word in re.findall("[a-z]+", module.lower())} - _PLAIN_WORDS
    if not changed or not subjects or any(test.passed_before for test in tests):
        return ""
    if any(word in changed for word in subjects):
        return ""
    return f"The test is in {code_span(modules[0])}, an area that the change does not touch."
