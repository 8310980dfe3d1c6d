"""Reads a test report of any kind: CTRF, JUnit XML, the JSON of jest and go test, or printed output."""

import re

from ..records import FailedTest, Failure
from ..syntax.prefixes import strip_colours
from ..values import as_list, as_object, as_word, decoded, dig, joined, objects
from .kinds import brief, failed_tests, quoted
from .runners import error_in, failing_tests

_MESSAGE_LENGTH = 1000
_TRACE_LENGTH = 6000


def plain(output: str) -> str:
    return strip_colours(output).replace("\r\n", "\n").replace("\r", "\n")


def tests_in(report: str) -> list[FailedTest] | None:
    """The failing tests. None for text that names none and is no structured report."""
    report = plain(report)
    tests = _junit(report) if report.lstrip().startswith("<") else _json(report)
    if tests is None:
        tests = failing_tests(report) or None
    return tests and list({test.name: _bounded(test) for test in tests}.values())


def said_of(text: str, source: str) -> Failure:
    """The tests that a text reports as failed, or else the text itself."""
    if tests := tests_in(text):
        return failed_tests(tests, source)
    return quoted("reported", brief(error_in(text) or text), text, source)


def _bounded(test: FailedTest) -> FailedTest:
    """The start of a trace has the test's source, and its end the error."""
    trace, half = plain(test.trace), _TRACE_LENGTH // 2
    if len(trace) > _TRACE_LENGTH:
        trace = f"{trace[:half]}\n…\n{trace[-half:]}"
    return FailedTest(name=test.name, message=plain(test.message)[:_MESSAGE_LENGTH].strip(), trace=trace)


def _json(report: str) -> list[FailedTest] | None:
    if not report.lstrip().startswith("{"):
        return None
    document = as_object(decoded(report))
    if (tests := dig(document, "results", "tests")) is not None:
        return [
            _test(as_word(test.get("name")), as_word(test.get("message")), as_word(test.get("trace")))
            for test in objects(tests)
            if test.get("status") == "failed"
        ]
    if "testResults" in document:
        return [
            _test(as_word(test.get("fullName")), "", joined(*map(as_word, as_list(test["failureMessages"]))))
            for suite in objects(document["testResults"])
            for test in objects(suite.get("assertionResults"))
            if test.get("failureMessages")
        ]
    events = (as_object(decoded(line)) for line in report.split("\n"))
    return failing_tests("".join(as_word(event.get("Output")) for event in events)) or None


def _junit(report: str) -> list[FailedTest] | None:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(report.lstrip())
    except ElementTree.ParseError:
        return None
    if root.tag not in ("testsuite", "testsuites"):
        return None
    return [
        _test(
            case.get("name", ""),
            fault.get("message", ""),
            joined(fault.text or "", case.findtext("system-out", ""), case.findtext("system-err", "")),
        )
        for case in root.iter("testcase")
        for fault in case
        if fault.tag in ("failure", "error")
    ]


def _test(name: str, message: str, trace: str) -> FailedTest:
    """pytest's own message may only name the phase that failed, so its marked lines go first."""
    marked = error_in(trace) if "\nE  " in f"\n{trace}" else ""
    opening = error_in(trace) if "Traceback (most" in trace else re.split(r"\n\s+at ", trace)[0]
    return FailedTest(name=name, message=marked or message or opening, trace=trace)
