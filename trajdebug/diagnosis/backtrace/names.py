"""The things that a failure names, and that the run knows of: files, modules, functions, values, ports."""

import re
from pathlib import PurePath
from typing import NamedTuple

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.coding import is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.prohibitions import programs_of, shunned
from trajdebug.analysis.quotes import Quote, cite, code_span
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.backtrace.wording import quote_failure
from trajdebug.ingest import FailedTest, Failure

_FILE = re.compile(r"(?<![\w.-])(?:(?:/[\w.+-]+){2,}|[\w/.-]*\w\.[A-Za-z]\w{0,7}(?![\w(]))")
_QUOTED = re.compile(r"""(?<!\w)['‘"`“]([\w./@-][\w./@ -]{1,60})['’"`”]""")
_ABSENT = re.compile(
    r"(?i)not exist|doesn't exist|not (?:be )?found|no such|no module named|no package|cannot find"
    r"|\bmissing\b|not (?:been )?(?:created|installed|written)|connection refused|不存在|找不到"
)
_UNREADABLE = re.compile(r"(?i)syntax|compil|pars(?:e|ing)|import|build|exit|return ?code|error:.*error")
_OF_A_LIBRARY = re.compile(r"(?:site|dist)-packages|node_modules|/lib/python")
_MOST_TESTS = 20
_LONGEST_READ = 4000


class Complaint(NamedTuple):
    """One thing that a checker or a person found wrong."""

    quote: Quote
    sentence: str
    text: str
    test: FailedTest | None = None

    @property
    def is_of_absence(self) -> bool:
        return bool(_ABSENT.search(self.text))

    @property
    def could_be_of_syntax(self) -> bool:
        """False where a plain assertion failed, which shows that the checker got as far as comparing."""
        return not self.text.startswith(("AssertionError", "assert ")) or bool(_UNREADABLE.search(self.text))


class Name(NamedTuple):
    text: str
    """As the failure has it, such as a whole path."""
    complaint: Complaint
    is_program: bool = False
    """Whether the complaint is that it was run at all."""

    @property
    def base(self) -> str:
        return self.text.rpartition("/")[2]

    def is_in(self, text: str) -> bool:
        return self.base in text and bool(re.search(rf"(?<![\w-]){re.escape(self.base)}(?![\w-]|\.\w)", text))


def complaints(failure: Failure) -> list[Complaint]:
    """Tests that the run broke come first, since they say most about what it did."""
    if not failure.tests:
        quote = quote_failure(failure)
        return [Complaint(quote, f"The complaint is {cite(quote, 200)}.", failure.text[:_LONGEST_READ])]
    tests = sorted(failure.tests, key=lambda test: not test.passed_before)[:_MOST_TESTS]
    return [_of_test(failure, test) for test in tests]


def _of_test(failure: Failure, test: FailedTest) -> Complaint:
    said = test.message.strip().partition("\n")[0]
    name = code_span(short_name(test))
    how = f" with {cite(said, 140)}" if said and not said.endswith(":") else ""
    sentence = (
        f"{name} passed before the run, and now fails{how}." if test.passed_before else f"{name} fails{how}."
    )
    wanted = said[:60] if said and said[:60] in failure.text else test.name
    return Complaint(quote_failure(failure, wanted), sentence, test.message[:_LONGEST_READ], test)


def short_name(test: FailedTest) -> str:
    """The test's own name, without its file and class."""
    return re.sub(r" \([\w.]+\)$", "", test.name.rpartition("::")[2])


def names(context: Context, found: list[Complaint]) -> list[Name]:
    """What the assertions name, then the task's own files that their tracebacks pass through."""
    task = context.run.task
    written = "\n".join(call.call.arguments for call in context.shared(attempts) if call.effect != "read")
    asserted = [Name(text, complaint) for complaint in found for text in _candidates(complaint)]
    traced = [
        Name(text, complaint)
        for complaint in found
        for text in _FILE.findall(complaint.test.trace[-_LONGEST_READ:] if complaint.test else "")
    ]
    spoken = [name for complaint in found if not complaint.test for name in _spoken(context, complaint)]
    known = [name for name in asserted if name.is_in(task) or name.is_in(written)]
    known.sort(key=lambda name: not name.is_in(task))
    known += [name for name in traced if name.is_in(task) and name.is_in(written)]
    distinct: dict[str, Name] = {}
    for name in sorted([*known, *spoken], key=lambda name: not name.is_program):
        if not is_test_file(name.text) and not _OF_A_LIBRARY.search(name.text):
            distinct.setdefault(name.base, name)
    return list(distinct.values())


def _spoken(context: Context, complaint: Complaint) -> list[Name]:
    """A person uses plain words: "npm" for a program that was run, "the footer" for a file that changed."""
    calls, words = context.shared(attempts), set(re.findall(r"[\w-]{4,}", complaint.text.lower()))
    ran = set().union(*map(programs_of, calls))
    files = (path for call in reversed(calls) if call.changes for path in call.resources)
    return [
        *(Name(program, complaint, is_program=True) for program in shunned(complaint.text) if program in ran),
        *(Name(path, complaint) for path in files if "." in path and PurePath(path).stem.lower() in words),
    ]


def _candidates(complaint: Complaint) -> list[str]:
    """A thing that is absent is named as a path or in quotes; other values beside it are only advice."""
    text = complaint.text
    values = [] if complaint.is_of_absence else sorted(extract_values(text), key=text.find)
    found = [path.rstrip(".") for path in _FILE.findall(text)] + _QUOTED.findall(text) + values
    return [each for each in found if len(each.rpartition("/")[2]) > 2 and not each.endswith("Error")]
