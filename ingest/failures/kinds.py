"""Makes each kind of failure, with its sentence and its evidence."""

import re
from collections.abc import Sequence

from ..records import Call, Evidence, FailedTest, Failure, FailureKind
from .runners import error_in

_QUOTED_TESTS = 20
_KEPT_TESTS = 200
_QUOTE_LENGTH = 4000
_LIMIT = re.compile(
    r"time[d_ -]*out|deadline|limits?[_ ]?(?:exceeded|reached)"
    r"|\bmax(?:imum)?[_ ](?:\w+[_ ]){0,2}(?:steps|turns|iteration|budget)|_max_|exit_(?:cost|total|context)"
    r"|(?:cost|step|turn|token|time|message|recursion)s?[_ ]?limit",
    re.IGNORECASE,
)


def brief(text: str, length: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def failed_tests(tests: Sequence[FailedTest], source: str) -> Failure:
    first, others = tests[0], len(tests) - 1
    name = brief(re.sub(r"^[^\s\[]*?\.\w+::", "", first.name))
    subject = f"{name} and {others} more test{'s' * (others > 1)}" if others else name
    broke = sum(test.passed_before for test in tests)
    before = ""
    if broke:
        before = f" ({'all' if broke == len(tests) else broke} passed before the run)"
        before = before if others else " (it passed before the run)"
    lines = [line.removeprefix("E ") for line in first.message.split("\n") if line.strip()]
    # Some runners open with a line that names only the matcher, and give the values below it.
    assertion = brief(" ".join(lines[: 1 if "\nE  " in first.message else 3]))
    if assertion.endswith(":") and (inner := error_in("\n".join(line.strip() for line in lines[1:]))):
        assertion = brief(inner.partition("\n")[0])  # an error that only wraps another
    kept = [*tests[:_QUOTED_TESTS], *(_untraced(test) for test in tests[_QUOTED_TESTS:_KEPT_TESTS])]
    quotes = (text for test in tests[:_QUOTED_TESTS] for text in (test.name, test.message) if text)
    return Failure(
        kind="tests",
        summary=f"{subject} failed{before}" + (f": {assertion}" if assertion else "."),
        evidence=[Evidence(source=source, text=text) for text in quotes],
        tests=kept,
    )


def _untraced(test: FailedTest) -> FailedTest:
    return test.model_copy(update={"trace": ""})


def wrong_actions(calls: list[Call], quotes: Sequence[str], source: str) -> Failure:
    names = ", ".join(dict.fromkeys(call.name for call in calls))
    return Failure(
        kind="actions",
        summary=f"The agent's calls differ from the expected ones: {names}."
        if calls
        else "The task expected no change, and the agent made one.",
        evidence=[Evidence(source=source, text=text) for text in quotes or ['"actions": []']],
        expected_calls=calls,
    )


def wrong_answer(answers: Sequence[str], source: str) -> Failure:
    listed = ", ".join(f"“{brief(answer)}”" for answer in answers)
    return Failure(
        kind="answer",
        summary=f"The expected answer{'s were' if len(answers) > 1 else ' was'} {listed}.",
        evidence=[Evidence(source=source, text=answer) for answer in answers],
        expected_answers=list(answers),
    )


def stopped(words: str, source: str) -> Failure:
    """The run reached a limit or crashed, by the words that ended it."""
    if _LIMIT.search(words[:300]) and not re.search(r"(?i)rate.?limit", words[:300]):
        return quoted("timeout", f"The run was stopped at a limit: {brief(words)}", words, source)
    last = words.strip().rpartition("\n")[2] if words.startswith("Traceback") else words
    return quoted("crash", f"The run ended on an error: {brief(last)}", words, source)


def quoted(kind: FailureKind, summary: str, words: str, source: str) -> Failure:
    """Of long words the end is kept, where a program says why it gave up."""
    evidence = [Evidence(source=source, text=words.strip()[-_QUOTE_LENGTH:])] if words.strip() else []
    return Failure(kind=kind, summary=summary, evidence=evidence)


def combined(main: Failure, other: Failure | None) -> Failure:
    """The first failure's kind and sentence, with the details of both."""
    if other is None:
        return main
    return Failure(
        kind=main.kind,
        summary=main.summary,
        evidence=main.evidence + [quote for quote in other.evidence if quote not in main.evidence],
        tests=main.tests or other.tests,
        expected_calls=other.expected_calls if main.expected_calls is None else main.expected_calls,
        expected_answers=main.expected_answers or other.expected_answers,
    )
