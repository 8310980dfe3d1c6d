"""Finds the failing tests in what test runners print. Each name and message is an exact quote."""

import re
from collections.abc import Iterator

from ..records import FailedTest

_PYTEST_PART = re.compile(r"^(?:={3,} (.+) ={3,}|_+ (?!_ )(.+) _+)$", re.M)
_PYTEST_LINE = re.compile(r"^(?:FAILED|ERROR) ([^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*))?$", re.M)
_PYTEST_PHASE = re.compile(r"ERROR (?:at \w+ of|collecting) ")
_MARKED_LINES = re.compile(r"^E {2,}(\S.*(?:\nE(?: .*)?$)*)", re.M)
_EXCEPTION = re.compile(r"^(?:[\w.]*(?:Error|Exception|Failure|Exit|DoesNotExist)\b).*(?:\n.+)*", re.M)
_UNITTEST = re.compile(r"^={70}\n(?:FAIL|ERROR): (.+)\n(?:.*\n)??-{70}\n((?:(?![=-]{70}$).*\n?)*)", re.M)
_GO_LINE = re.compile(r"\s*(?:=== (?:RUN|CONT|NAME|PAUSE)|--- (FAIL|PASS|SKIP):) +(\S+)")
_GO_END = re.compile(r"(?:FAIL|PASS|ok|exit status)\b")
_JEST = re.compile(r"^  ● (?!Console$)(.+)\n((?:(?:   .*)?\n)*)", re.M)
_JEST_CODE = re.compile(r"^ +(?:>? *\d+ \||at )", re.M)
_CARGO = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.M)
_CARGO_LINE = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. FAILED$", re.M)
_PANIC = re.compile(r"panicked at (?:.*:\n)?((?:(?!note: run with|stack backtrace).+\n?)+)")


def failing_tests(output: str) -> list[FailedTest]:
    for runner in (_pytest, _unittest, _go, _jest, _cargo):
        if tests := list(runner(output)):
            return tests
    return []


def error_in(trace: str) -> str:
    """The last assertion or exception of a Python traceback."""
    found = _MARKED_LINES.findall(trace.partition("\n---")[0]) or _EXCEPTION.findall(trace)
    return str(found[-1]).strip() if found else ""


def _pytest(output: str) -> Iterator[FailedTest]:
    """The closing lines have the full names, and the sections above them the tracebacks."""
    traces: dict[str, str] = {}
    section = ""
    parts = _PYTEST_PART.split(output)
    for heading, title, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        section = heading or section
        if title and section in ("FAILURES", "ERRORS"):
            traces.setdefault(_PYTEST_PHASE.sub("", title), body.strip("\n"))
    unlisted = dict(traces)
    for name, short in _PYTEST_LINE.findall(output):
        title = name.partition("::")[2].replace("::", ".") or name
        trace = traces.get(title, "")
        unlisted.pop(title, None)
        yield FailedTest(name=name, message=error_in(trace) or short, trace=trace)
    if len(unlisted) == len(traces):
        for title, trace in traces.items():
            yield FailedTest(name=title, message=error_in(trace), trace=trace)


def _unittest(output: str) -> Iterator[FailedTest]:
    for name, trace in _UNITTEST.findall(output):
        yield FailedTest(name=name, message=error_in(trace), trace=trace)


def _go(output: str) -> Iterator[FailedTest]:
    """A test's lines follow its verdict, or with ``-v`` its start."""
    printed: dict[str, list[str]] = {}
    failed, lines = [], []
    for line in output.split("\n") if "--- FAIL: " in output else ():
        if found := _GO_LINE.match(line):
            lines = printed.setdefault(found[2], [])
            failed += [found[2]] if found[1] == "FAIL" else []
        elif _GO_END.match(line):
            lines = []
        else:
            lines.append(line)
    parents = {name.rpartition("/")[0] for name in failed}
    for name in failed:
        trace = "\n".join(printed[name]).strip()
        if trace or name not in parents:
            yield FailedTest(name=name, message=trace.partition("\n\n")[0], trace=trace)


def _jest(output: str) -> Iterator[FailedTest]:
    for name, trace in _JEST.findall(output + "\n"):
        yield FailedTest(name=name, message=_JEST_CODE.split(trace)[0].strip(), trace=trace.strip("\n"))


def _cargo(output: str) -> Iterator[FailedTest]:
    traces = dict.fromkeys(_CARGO_LINE.findall(output), "") | dict(_CARGO.findall(output + "\n"))
    for name, trace in traces.items():
        panic = _PANIC.search(trace)
        yield FailedTest(name=name, message=(panic[1] if panic else trace).strip(), trace=trace.strip())
