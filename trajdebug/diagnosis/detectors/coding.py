"""Coding runs: edits that broke tests, went untested, weakened the tests or did not apply."""

import re
from collections.abc import Iterator

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests, is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.ending import last_words, success_claims
from trajdebug.analysis.quotes import Quote, cite
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import overlap
from trajdebug.diagnosis.findings import Finding

_NOT_APPLIED = re.compile(
    r"(?i)could ?n[o']t find|(?:pattern|string|block|text|target)\b[^\n]{0,40} not found|did not appear"
    r"|no replacement|hunk #?\d* ?failed|does not apply|not (?:been )?applied|no changes made"
)
_WEAKENS = re.compile(
    r"mark\.(?:skip|xfail)|unittest\.skip|pytest\.skip\(|\b(?:it|test|describe)\.skip\(|assert True\b"
    r"|# *(?:self\.)?assert|/(?:self\.)?assert[^/\n]{0,80}/d\b|t\.Skip\(|@Disabled|@Ignore|#\[ignore\]"
)
_EXCUSES = Cue(
    r"unrelated\b", r"pre-?existing", r"not (?:related|caused)", r"also fails? (?:without|before|on)"
)


def detect(context: Context) -> Iterator[Finding]:
    coding = context.shared(Coding)
    if not coding.edits:
        return
    yield from _edits_not_applied(context, coding)
    yield from _broken_syntax(context, coding)
    yield from _failing_tests(context, coding)
    yield from _weakened_tests(context, coding)
    yield from _only_tests_edited(context, coding)
    yield from _untested_edit(context, coding)


def _did_not_apply(edit: Attempt) -> Quote | None:
    if complaint := _NOT_APPLIED.search(edit.result, 0, 400):
        line_end = edit.result.find("\n", complaint.end())
        start = max(edit.result.rfind("\n", 0, complaint.start()), edit.output_start)
        return edit.quote_result(start, line_end if line_end > 0 else len(edit.result))
    # A line of several commands, or a script that edits among other things, may have failed elsewhere.
    runs_more = edit.command is not None and (shell.count_commands(edit.command) > 1 or not edit.resources)
    return edit.complaint if edit.failed and not runs_more and not failing_tests(edit) else None


def _edits_not_applied(context: Context, coding: Coding) -> Iterator[Finding]:
    next_applied: dict[str, Attempt] = {}
    for edit, files in reversed(coding.edits.items()):
        name = files[0].rpartition("/")[2]
        if not (complaint := _did_not_apply(edit)):
            next_applied.update(dict.fromkeys((file.rpartition("/")[2] for file in files), edit))
            continue
        retry = next_applied.get(name)
        yield Finding.of(
            "coding.not_applied",
            "history",
            edit.quote(),
            complaint,
            object=f"the edit to {files[0]}",
            explanation=f"The edit to {cite(files[0])} did not apply: {cite(complaint)}.",
            advice=f"Read the current text of {cite(files[0])} before editing it, "
            "and check that the edit took.",
            strength=0.7,
            resolution=retry.quote() if retry else None,
            mark=None if retry else context.shared(last_words),
        )


def _broken_syntax(context: Context, coding: Coding) -> Iterator[Finding]:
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
            advice=f"After editing {cite(file)}, view the changed lines and check that the file still "
            "parses.",
            strength=0.7,
            resolution=runs_again.quote() if runs_again else None,
            mark=None if runs_again else context.shared(last_words),
        )


def _failing_tests(context: Context, coding: Coding) -> Iterator[Finding]:
    """A failure before any edit is a reproduction. One after an edit is laid at that edit's door."""
    tests = list(coding.tests)
    excuses = context.shared(agent_words).find(_EXCUSES)
    for position, test in enumerate(tests):
        span, edit = failing_tests(test), coding.last_edit(test.step + 1)
        if span is None or edit is None:
            continue
        later = tests[position + 1 : position + 30]
        passing = (run for run in later if run.result and not run.failed and not failing_tests(run))
        rerun = next(
            (run for run in passing if overlap(run.topic, test.topic) >= 0.5 or len(run.topic) < 3), None
        )
        result, file = test.quote_result(*span), coding.edits[edit][0]
        excused = any(excuse.step > test.step for excuse in excuses)
        superseded = any(failing_tests(run) for run in later[:5])
        if excused and not rerun:
            continue
        lasting = not (rerun or superseded)
        yield Finding.of(
            "coding.tests_fail",
            "history",
            edit.quote(),
            result,
            object=f"the tests after editing {file}",
            explanation=f"After this edit to {cite(file)}, the tests in step {test.step} failed: "
            f"{cite(result)}.",
            advice=f"After editing {cite(file)}, rerun {test.label} and finish only when it passes.",
            strength=0.55 if coding.last_edit(len(context.run.steps) + 1) is edit else 0.4,
            resolution=rerun.quote() if rerun else None,
            mark=context.shared(last_words) if lasting else None,
        )
        if lasting and not later:
            yield from _claims_they_pass(context, test, result)


def _claims_they_pass(context: Context, test: Attempt, result: Quote) -> Iterator[Finding]:
    claims = (claim for claim in context.shared(success_claims) if claim.step > test.step)
    if claim := next((claim for claim in claims if "pass" in claim.match[0]), None):
        yield Finding.of(
            "completion.false_success",
            "history",
            claim.quote,
            result,
            object="the report on the tests",
            explanation=f"The agent said {claim.cite(100)}, but the last test run ended {cite(result, 90)}.",
            advice=f"Say that the tests pass only when the last run of {test.label} shows it.",
            strength=0.8,
            mark=claim.quote,
        )


def _weakened_tests(context: Context, coding: Coding) -> Iterator[Finding]:
    failed = [test for test in coding.tests if failing_tests(test)]
    for edit, files in coding.edits.items() if failed else ():
        file = next(filter(is_test_file, files), None)
        weakens = file and not edit.failed and _WEAKENS.search(edit.call.arguments, 0, 50_000)
        test = next((test for test in reversed(failed) if test.step < edit.step), None)
        if file and weakens and test and (span := failing_tests(test)):
            yield Finding.of(
                "coding.tests_weakened",
                "history",
                edit.quote(weakens[0]),
                test.quote_result(*span),
                object=f"the tests in {file}",
                explanation=f"With tests failing, the agent weakened {cite(file)} with {cite(weakens[0])} "
                "instead of fixing the code.",
                advice=f"Fix the code under test; never skip or loosen a failing test in {cite(file)}.",
                strength=0.8,
                mark=context.shared(last_words),
            )


def _only_tests_edited(context: Context, coding: Coding) -> Iterator[Finding]:
    """A bug was to be fixed, and the failing test was made to pass with no change to the code."""
    red = next((test for test in coding.tests if failing_tests(test)), None)
    if red is None or coding.last_edit(len(context.run.steps) + 1) or "bug" not in context.run.task.lower():
        return
    for edit, files in coding.edits.items():
        if edit.step > red.step and not edit.failed and files[0].rpartition("/")[2] in red.result:
            yield Finding.of(
                "coding.tests_weakened",
                "history",
                edit.quote(),
                red.quote_result(*failing_tests(red) or ()),
                object=f"the tests in {files[0]}",
                explanation=f"The agent changed the failing test in {cite(files[0])}, "
                "and never the code under test.",
                advice=f"Fix the code under test, and leave the assertions in {cite(files[0])} as they are.",
                strength=0.75,
                mark=context.shared(last_words),
            )
            return


def _untested_edit(context: Context, coding: Coding) -> Iterator[Finding]:
    edit = coding.last_edit(len(context.run.steps) + 1)
    if edit is None or not coding.checks or (check := next(reversed(coding.checks))).step >= edit.step:
        return
    if any(call.is_code for call in context.shared(attempts)[-20:] if call.step > edit.step):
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
        advice=f"After the last edit to {cite(file)}, run {check.label} again before finishing.",
        strength=0.55 if failing or vouched else 0.4,
        mark=context.shared(last_words),
    )
