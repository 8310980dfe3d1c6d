"""Which calls of a coding run edit the project, and which test it."""

import re
from bisect import bisect_left

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import stems

_SOURCE_FILE = re.compile(
    r"\.(?:py|pyx|[jt]sx?|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|scala|ya?ml|toml|cfg)$"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")
_FILE_NAME = re.compile(r"[\w-]++(?:\.[\w-]++)*+")
_SCRATCH_FILE = re.compile(r"(?i)^tmp/|(?:^|/)(?:repro|(?:verify|debug|scratch|demo)[^/]*$)")
_TEST_COMMAND = re.compile(
    r"(?<!install )\b(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|run_?tests\S*"
    r"|(?:npm|yarn|pnpm|go|cargo|mvn|gradle|make|dotnet|\S+\.py)(?: run)? test)(?!\S)|bin/test\b"
)
_RUNS_SCRIPT = re.compile(r"(?:^|[;&\n] ?)(?:python[\d.]*|node|bash|sh|ruby) +([\w./-]{1,200})")
_TESTS_FAILED = re.compile(
    r"(?m)^(?:FAILED|FAIL:?|--- FAIL:) .*|\b[1-9]\d{0,5} (?:failed|failing|errors? in)\b.*"
    r"|test result: FAILED.*"
)
_EXCUSES = Cue(
    r"unrelated\b", r"pre-?existing", r"not (?:related|caused)", r"also fails? (?:without|before|on)"
)
_WRITES_WHOLE = stems("write create")


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def is_scratch_file(path: str) -> bool:
    return bool(_SCRATCH_FILE.search(path))


def failing_tests(attempt: Attempt) -> tuple[int, int] | None:
    """Where a test run's result says that tests failed."""
    match = _TESTS_FAILED.search(attempt.result, max(0, len(attempt.result) - 4000))
    return match.span() if match else None


class Coding:
    def __init__(self, context: Context) -> None:
        self.edits: dict[Attempt, list[str]] = {}
        """The calls that change the project's source, with the files; scratch scripts are left out."""
        self.tests: dict[Attempt, None] = {}
        """The calls that run a test suite, in order."""
        self.checks: dict[Attempt, None] = {}
        """The calls that run anything: tests, or a script of the agent's own."""
        # Holding the context would make a cycle, which keeps each whole run until the collector comes.
        self._origins, self._words = context.graph.origins, context.shared(agent_words)
        self._created: set[str] = set()
        self._scripts: dict[str, tuple[str, ...]] = {}
        for attempt in context.shared(attempts):
            self._add(attempt)
        self._applied = [
            edit
            for edit, files in self.edits.items()
            if not edit.failed and not all(map(is_test_file, files))
        ]
        self._test_edits = {
            files[0].rpartition("/")[2]: edit
            for edit, files in reversed(self.edits.items())
            if not edit.failed and self.is_project_test(files[0])
        }

    def last_edit(self, before: int) -> Attempt | None:
        """The last edit before a step to code other than tests."""
        position = bisect_left(self._applied, before, key=lambda edit: edit.step)
        return self._applied[position - 1] if position else None

    def first_edit_of_test(self, output: str) -> Attempt | None:
        """The first edit to any of the project's tests that a test run's output names."""
        named = (self._test_edits[name] for name in _FILE_NAME.findall(output) if name in self._test_edits)
        return min(named, key=lambda edit: (edit.step, edit.index), default=None)

    def is_project_test(self, path: str) -> bool:
        """Whether a file is one of the project's tests, and not a script that the agent wrote."""
        return is_test_file(path) and "/" in path and path not in self._created

    def is_excused(self, test: Attempt) -> bool:
        """Whether the agent goes on to say that a failure has nothing to do with its work."""
        return any(excuse.step > test.step for excuse in self._words.find(_EXCUSES)[-1:])

    def broken_by(self, check: Attempt) -> Attempt | None:
        """The edit that left a file unreadable, where that is why a check failed."""
        edit = self.last_edit(check.step) if check.failed and check in self.checks else None
        if edit is None or not re.search("SyntaxError|IndentationError", check.complaint.text):
            return None
        return edit if any(file.rpartition("/")[2] in check.result for file in self.edits[edit]) else None

    def _add(self, attempt: Attempt) -> None:
        written = attempt.resources if attempt.effect != "read" else []
        if written and (not attempt.verbs.isdisjoint(_WRITES_WHOLE) or "<<" in (attempt.command or "")):
            origin = self._origins.get(written[0])
            if not (origin and origin.supplied):
                self._created.add(written[0])
        if attempt.command is None:
            if "test" in attempt.verbs and attempt.effect == "read":
                self.tests[attempt] = self.checks[attempt] = None
        else:
            written = self._follow_scripts(attempt, attempt.command, written)
        if files := [path for path in written if _SOURCE_FILE.search(path) and not is_scratch_file(path)]:
            self.edits[attempt] = files

    def _follow_scripts(self, attempt: Attempt, command: str, written: list[str]) -> list[str]:
        """A script that patches files edits them when it is run, not when it is written."""
        bare = shell.skeleton(command)
        created = shell.redirected_paths(command)
        if created and "<<" in bare and "/" not in created[0].removeprefix("tmp/"):
            self._scripts[created[0]] = tuple(path for path in written if path != created[0])
            written = []
        if _TEST_COMMAND.search(bare) and not shell.only_inspects(command):
            self.tests[attempt] = self.checks[attempt] = None
        for script in _RUNS_SCRIPT.findall(bare):
            patched = self._scripts.get(script.lstrip("./"), ())
            written = [*written, *patched]
            if not written:
                self.checks[attempt] = None
        removes = shell.main_command(command).startswith("rm ")
        return [] if removes else [path for path in written if path not in self._scripts]
