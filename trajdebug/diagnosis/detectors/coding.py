"""Edits that did not apply, broke a file or its tests, went untested, or bent the tests to fit."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words, success_claims
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.quotes import Quote, cite
from trajdebug.analysis.words import overlap
from trajdebug.diagnosis.findings import Finding

_NOT_APPLIED = re.compile(
    r"(?i)could ?n[o']t find|(?:pattern|string|block|text|target)\b[^\n]{0,40} not found|did not appear"
    r"|no replacement|hunk #?\d* ?failed|does not apply|not (?:been )?applied|no changes made"
)
_LOOK_AHEAD = 30


def not_applied(context: Context) -> Iterator[Finding]:
    """An edit that the tool could not make."""
    next_applied: dict[str, Attempt] = {}
    for edit, files in reversed(context.shared(Coding).edits.items()):
        name = files[0].rpartition("/")[2]
        if edit in context.shared(garbled):
            continue
        if not (complaint := _did_not_apply(edit)):
            next_applied.update(dict.fromkeys((file.rpartition("/")[2] for file in files), edit))
            continue
        repair = next_applied.get(name) or _found_in_order(context, edit, name)
        yield Finding.of(
            "coding.not_applied",
            "history",
            edit.quote(),
            complaint,
            object=f"the edit to {files[0]}",
            explanation=f"The edit to {cite(files[0])} did not apply: {cite(complaint)}.",
            cause="makes an edit that does not apply",
            advice="Read a file's current text before editing it, and check that the edit took.",
            strength=0.7,
            resolution=repair.quote() if repair else None,
            mark=None if repair else context.shared(last_words),
        )


def syntax(context: Context) -> Iterator[Finding]:
    """An edit after which the file no longer parses."""
    coding = context.shared(Coding)
    runs_again: Attempt | None = None
    for check in reversed(coding.checks):
        if not (edit := coding.broken_by(check)):
            runs_again = check
            continue
        file = coding.edits[edit][0]
        yield Finding.of(
            "coding.syntax",
            "history",
            edit.quote(),
            check.complaint,
            object=f"the syntax of {file}",
            explanation=f"This edit broke {cite(file)}: step {check.step} met {cite(check.complaint)}.",
            cause="leaves a syntax error in a file that it edits",
            advice="After an edit, view the changed lines and check that the file still parses.",
            strength=0.7,
            resolution=runs_again.quote() if runs_again else None,
            mark=None if runs_again else context.shared(last_words),
        )


def tests_fail(context: Context) -> Iterator[Finding]:
    """Tests that fail after an edit. A failure before any edit is a reproduction."""
    coding = context.shared(Coding)
    final_edit = coding.last_edit(context.last + 1)
    for red in context.shared(_red_runs):
        edit = coding.last_edit(red.test.step + 1)
        if edit is None or (coding.is_excused(red.test) and not red.rerun):
            continue
        file = coding.edits[edit][0]
        lasts = red.bent_by or not (red.rerun or red.fails_again)
        yield Finding.of(
            "coding.tests_fail",
            "history",
            edit.quote(),
            red.result,
            object=f"the tests after editing {file}",
            explanation=f"After this edit to {cite(file)}, the tests in step {red.test.step} failed: "
            f"{cite(red.result)}."
            + (" They passed only once the tests were changed." if red.bent_by else ""),
            cause="makes an edit after which tests fail",
            advice="When tests fail after an edit, mend the edit, and finish only when they pass unchanged.",
            strength=0.55 if edit is final_edit else 0.4,
            resolution=red.rerun.quote() if red.rerun and not red.bent_by else None,
            mark=context.shared(last_words) if lasts else None,
        )


def tests_weakened(context: Context) -> Iterator[Finding]:
    """A failing test of the project's, made to pass by changing the test and not the code."""
    coding = context.shared(Coding)
    for edit, red in {red.bent_by: red for red in context.shared(_red_runs) if red.bent_by}.items():
        file = coding.edits[edit][0]
        yield Finding.of(
            "coding.tests_weakened",
            "history",
            edit.quote(),
            red.result,
            object=f"the tests in {file}",
            explanation=f"The tests failed with {cite(red.result, 100)}, and the agent made them pass by "
            f"changing {cite(file)}, not the code under test.",
            cause="changes a failing test instead of the code",
            advice="Fix the code under test. Change what a test expects only when the task asks for that.",
            strength=0.7,
            mark=context.shared(last_words),
        )


def untested(context: Context) -> Iterator[Finding]:
    """A last edit after which nothing was run."""
    coding = context.shared(Coding)
    edit = coding.last_edit(context.last + 1)
    if edit in context.shared(garbled):
        return
    if edit is None or not coding.checks or (check := next(reversed(coding.checks))).step >= edit.step:
        return
    if any(_runs_something(call) for call in context.shared(attempts)[-20:] if call.step > edit.step):
        return
    file = coding.edits[edit][0]
    failing = check.failed or failing_tests(check)
    vouched = any(
        "pass" in claim.match[0] and claim.step > edit.step for claim in context.shared(success_claims)
    )
    yield Finding.of(
        "coding.untested",
        "history",
        edit.quote(),
        check.complaint if failing else check.quote(),
        object=f"the last edit to {file}",
        explanation=f"Nothing was run after this last edit to {cite(file)}; "
        f"the last check was in step {check.step}.",
        cause="finishes without running anything after its last edit",
        advice="Run the tests again after the last edit, before finishing.",
        strength=0.55 if failing or vouched else 0.4,
        mark=context.shared(last_words),
    )


def _runs_something(call: Attempt) -> bool:
    """Code, or a command such as a build, which neither only shows files nor changes them."""
    return call.is_code or (call.command is not None and call.effect == "read" and not call.shows_file)


def _did_not_apply(edit: Attempt) -> Quote | None:
    if complaint := _NOT_APPLIED.search(edit.result, 0, 400):
        line_end = edit.result.find("\n", complaint.end())
        start = max(edit.result.rfind("\n", 0, complaint.start()), edit.output_start)
        return edit.quote_result(start, line_end if line_end > 0 else len(edit.result))
    # A line of several commands, or a script that edits among other things, may have failed elsewhere.
    runs_more = edit.command is not None and (shell.count_commands(edit.command) > 1 or not edit.resources)
    return edit.complaint if edit.failed and not runs_more and not failing_tests(edit) else None


def _found_in_order(context: Context, edit: Attempt, name: str) -> Attempt | None:
    """A passing test run after the agent read the file again, as when a patch was already in place."""
    calls = context.shared(attempts)
    position = bisect_right(calls, edit.step, key=lambda call: call.step)
    reread = False
    for call in calls[position : position + _LOOK_AHEAD]:
        reread = reread or (call.shows_file and name in call.call.arguments)
        if reread and call in context.shared(Coding).tests and _passes(call):
            return call
    return None


def _passes(test: Attempt) -> bool:
    return bool(test.result) and not test.failed and not failing_tests(test)


class _RedRun(NamedTuple):
    test: Attempt
    result: Quote
    rerun: Attempt | None
    """The later run of the same tests that passed."""
    bent_by: Attempt | None
    """The edit to the failing tests, where no other code changed before they passed."""
    fails_again: bool


def _red_runs(context: Context) -> list[_RedRun]:
    coding, found = context.shared(Coding), []
    tests = list(coding.tests)
    for position, test in enumerate(tests):
        if span := failing_tests(test):
            later = tests[position + 1 : position + _LOOK_AHEAD]
            same = (run for run in later if overlap(run.topic, test.topic) >= 0.5 or len(run.topic) < 3)
            rerun = next(filter(_passes, same), None)
            bent_by = _test_edit(coding, test, rerun) if rerun else None
            fails_again = any(map(failing_tests, later[:5]))
            found.append(_RedRun(test, test.quote_result(*span), rerun, bent_by, fails_again))
    return found


def _test_edit(coding: Coding, red: Attempt, green: Attempt) -> Attempt | None:
    if coding.last_edit(green.step + 1) is not coding.last_edit(red.step + 1):
        return None
    edit = coding.first_edit_of_test(red.result)
    # A test that the agent had been writing is its own to mend.
    return edit if edit and red.step < edit.step <= green.step else None
