"""Failing tests, or a person's complaint: which step made what they name?"""

from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.prohibitions import programs_of
from trajdebug.analysis.quotes import cite, code_span
from trajdebug.diagnosis.backtrace import edits
from trajdebug.diagnosis.backtrace.absence import never_made, why_absent
from trajdebug.diagnosis.backtrace.garbling import breakdown, in_view_of_garbling, lost_to_garbling
from trajdebug.diagnosis.backtrace.names import Complaint, Name, complaints, names
from trajdebug.diagnosis.backtrace.patch import (
    Edit,
    base,
    final_diff,
    handed_in,
    hunk_of,
    reverted,
    tested_files,
    took_effect,
)
from trajdebug.diagnosis.backtrace.wording import traced
from trajdebug.diagnosis.findings import CLEAR, Finding
from trajdebug.ingest import Failure

_MOST_NAMES = 12


def trace(context: Context, failure: Failure) -> Iterator[Finding]:
    found = complaints(failure)
    named = names(context, found)[:_MOST_NAMES]
    if named and named[0].is_program and (call := author(context, named[0])):
        yield objected_to(named[0], call)
        return
    followed = (_follow(context, name) for name in named)
    if finding := next(filter(None, followed), None) or _unnamed(context, found):
        yield in_view_of_garbling(context, finding)


def author(context: Context, name: Name) -> Attempt | None:
    """The first call to run a program that was ruled out, else the last to write what is named."""
    if name.is_program:
        return next(call for call in context.shared(attempts) if name.text in programs_of(call))
    took = [call for call in context.shared(took_effect) if name.is_in(call.call.arguments)]
    if name.complaint.test:
        took = [call for call in took if not (call.resources and all(map(is_test_file, call.resources)))]
    of_file = (call for call in took if any(map(name.is_in, call.resources)))
    holding = (call for call in took if not name.complaint.test or _reaches_tests(context, call))
    return next(of_file, None) or next(holding, None)


def objected_to(name: Name, call: Attempt) -> Finding:
    """What a person's words name, at the call that ran or wrote it."""
    file = _file(name, call.resources)
    if name.is_program:
        deed = f"runs {call.label}"
    elif file and not name.is_in(file):
        deed = f"writes {code_span(name.text)} into {code_span(file)}"
    else:
        deed = f"is the last to change {code_span(name.base)}"
    return traced(
        "named",
        call.quote(name.base),
        name.complaint.quote,
        f"Step {call.step} {deed}.",
        name.complaint.sentence,
        object=name.base,
        cause=f"runs {code_span(name.text)}, which the user does not want"
        if name.is_program
        else "makes a change that the user then corrects",
        advice=f"Keep to what the user said: {cite(name.complaint.quote, 200)}.",
        strength=0.9 if name.is_program else CLEAR,
    )


def _follow(context: Context, name: Name) -> Finding | None:
    if name.complaint.is_of_absence:
        return why_absent(context, name)
    last = author(context, name)
    if last is None:
        return None
    if last in context.shared(garbled) and name.complaint.could_be_of_syntax:
        return lost_to_garbling(context, name.complaint, last)
    file = _file(name, [*tested_files(context, last), *last.resources])
    return edits.finding(context, [name.complaint], Edit(last, file, hunk_of(context, last)), name.text)


def _file(name: Name, paths: list[str]) -> str:
    return next(filter(name.is_in, paths), next(iter(paths), ""))


def _reaches_tests(context: Context, call: Attempt) -> bool:
    """A call that names no file may have changed any, unless a closing diff says what did change."""
    return bool(tested_files(context, call)) if call.resources else not context.shared(final_diff)


def _unnamed(context: Context, found: list[Complaint]) -> Finding | None:
    """The failure names nothing that the run knows, so what was handed in is taken as a whole."""
    complaint = found[0]
    about = " ".join([context.run.task[:300], *(each.test.name for each in found if each.test)])
    edit = handed_in(context, about)
    if edit and edit.call in context.shared(garbled) and complaint.could_be_of_syntax:
        return lost_to_garbling(context, complaint, edit.call)
    if complaint.test and (undoing := reverted(context)):
        return edits.undone(context, complaint, undoing)
    if context.shared(breakdown) and not (edit and base(edit.file) in context.run.task):
        return never_made(context, complaint, "")
    if complaint.test is None:
        return None
    if edit:
        return edits.finding(context, found, edit)
    return never_made(context, complaint, "No step of the run changed anything.")
