"""How the agent tested an edit, as far as the tests that fail are concerned."""

import re
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests, is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.quotes import cite, code_span
from trajdebug.diagnosis.backtrace.patch import base
from trajdebug.diagnosis.backtrace.wording import listed
from trajdebug.ingest import FailedTest

_RUNS_CODE = re.compile(r"python[\d.]*|node|ruby|perl|php|java|go|cargo|make|Rscript|curl")


class Lapse(NamedTuple):
    cause: str
    advice: str
    strength: float


_WENT_ON = Lapse(
    "finishes although its last check failed",
    "When your last check fails, run it without your change too. Fix whatever fails only with the change "
    "before you finish, and report the rest.",
    0.85,
)
_REWROTE_TESTS = Lapse(
    "rewrites existing tests to fit its change",
    "When an existing test fails after your change, suspect the change first. Alter what a test expects "
    "only where the request asks for that very result.",
    0.8,
)
_FELL_SHORT = Lapse(
    "hands in a fix that passes the tests it ran, but is wrong or incomplete for a case that it never tried",
    "Reread the request, and assert the exact result of each symptom and example in it. Then try the cases "
    "next to them: sibling classes, other callers, empty and boundary values. Fix where the fault starts.",
    0.55,
)
_OTHER_TESTS = Lapse(
    "breaks existing tests that it never ran",
    "Search the tests for every use of the code that you changed, and run all of those modules.",
    0.6,
)
_OWN_SCRIPT = Lapse(
    "checks its change only with a script of its own",
    "Run the project's own tests for the code that you changed, not only your reproduction.",
    0.6,
)
_UNCHECKED = Lapse(
    "hands in a change that it never ran",
    "After your last edit, run the result the way that the task says it will be used.",
    0.6,
)


def module_of(test: FailedTest) -> str:
    """The file or package that holds a test, as a command would name it; empty if its name does not say."""
    if "::" in test.name:
        return base(test.name.partition("::")[0]).partition(".")[0]
    dotted = re.search(r"\(([\w.]+)\)$", test.name)
    parts = re.split(r"\.[A-Z]", dotted[1])[0].split(".") if dotted else []
    return next((part for part in reversed(parts) if part not in ("test", "tests")), "")


def how_it_was_checked(context: Context, edit: Attempt, tests: list[FailedTest]) -> tuple[str, Lapse]:
    coding, mangled = context.shared(Coding), context.shared(garbled)
    checks = [
        run
        for run in context.shared(attempts)
        if run.step >= edit.step and run not in mangled and _runs_code(coding, run)
    ]
    suites = [run for run in checks if run in coding.tests]
    modules = sorted({module for test in tests if (module := module_of(test))})
    if checks and ((span := failing_tests(last := checks[-1])) or last.failed):
        said = last.quote_result(*span) if span else last.complaint
        return f"Its last check, {last.label} at step {last.step}, failed with {cite(said)}.", _WENT_ON
    if rewritten := _rewritten(coding, suites, modules):
        return rewritten, _REWROTE_TESTS
    if covering := [run for run in suites if any(_names(run.call.arguments, module) for module in modules)]:
        ran = f"The agent ran {covering[-1].label} at step {covering[-1].step}"
        return f"{ran}, but the checker's version of those tests asks for more.", _FELL_SHORT
    if suites:
        ran = f"The agent ran {suites[-1].label} at step {suites[-1].step}"
        broke = any(test.passed_before for test in tests)
        if modules or broke:
            missed = listed([code_span(module) for module in modules], 2) or "the tests that it broke"
            # A test that never passed may have come with the checker, so no wider run would have shown it.
            return f"{ran}, but never {missed}.", _OTHER_TESTS if broke else _FELL_SHORT
        return f"{ran}, which did not catch this.", _FELL_SHORT
    if checks:
        return (
            f"The agent ran no test suite after it, only {checks[-1].label} at step {checks[-1].step}.",
            _OWN_SCRIPT,
        )
    return "The log shows no test or script being run after it.", _UNCHECKED


def _runs_code(coding: Coding, call: Attempt) -> bool:
    if call in coding.checks or call.is_code:
        return True
    commands = shell.parse(call.command).commands if call.command and call not in coding.edits else ()
    return any(each.path.startswith("./") or _RUNS_CODE.fullmatch(each.program) for each in commands)


def _names(text: str, module: str) -> bool:
    return bool(re.search(rf"\b{re.escape(module)}\b", text))


def _rewritten(coding: Coding, suites: list[Attempt], modules: list[str]) -> str:
    red = [run for run in suites if failing_tests(run)]
    for change, files in coding.edits.items():
        file = next(
            (
                file
                for file in files
                if is_test_file(file) and any(_names(file, module) for module in modules)
            ),
            None,
        )
        if file and red and red[0].step < change.step and not change.failed:
            last = max(run.step for run in red if run.step < change.step)
            return (
                f"When tests failed at step {last}, the agent changed {code_span(file)} at step "
                f"{change.step} instead of the code."
            )
    return ""
