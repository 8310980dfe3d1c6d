"""A Harbor job: a folder a trial, with ``result.json``, ``agent/`` and ``verifier/``."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

from ..endings import Ending, Trial
from ..export import dump_run
from ..failures.checker import broken_checker, tests_began
from ..failures.kinds import brief, combined, failed_tests, quoted
from ..failures.reports import plain, tests_in
from ..files.logfile import LogFile
from ..outcomes import verdict
from ..records import Failure, Outcome, Run
from ..values import Object, as_object, as_word, decoded, dig
from .atif_parts import whole_log
from .folder import Claims, Folder

_MARKERS = ("result.json", "config.json")
_ARCHIVE = re.compile(r"\.(?:zip|tgz|tar(?:\.\w+)?)$")
_JOB_FILES = ("config.json", "result.json", "lock.json", "job.log")
_NOT_THE_AGENTS = re.compile(
    r"Environment|Setup|Verifier|Reward|TestsDir|Healthcheck|Docker|Sandbox|Cancelled"
)


def claim(folder: Folder) -> Claims:
    markers: dict[str, str] = {}
    claims: Claims = {}
    for path in folder.files:
        parent, name = posixpath.split(path)
        if name in _MARKERS and "trial_name" in (fields := folder.json(path)):
            markers[parent] = path
        elif name in _MARKERS and not fields.keys().isdisjoint(("job_name", "n_total_trials")):
            claims |= {posixpath.join(parent, own): None for own in _JOB_FILES}
        elif f"/{path}".endswith("/verifier/reward.txt"):
            markers.setdefault(posixpath.dirname(parent), path)
    inside: defaultdict[str, list[str]] = defaultdict(list)
    for path in folder.files if markers else ():
        parent = posixpath.dirname(path)
        while parent not in markers and parent.strip("/"):
            parent = posixpath.dirname(parent)
        if parent in markers:
            inside[parent].append(path.removeprefix(parent).lstrip("/"))
            claims[path] = None
    return claims | {
        marker: partial(_Trial(folder, trial, inside[trial]).log, marker) for trial, marker in markers.items()
    }


class _Trial:
    def __init__(self, folder: Folder, path: str, names: list[str]) -> None:
        self.folder, self.path, self.names = folder, path, names

    def log(self, marker: str) -> LogFile:
        result, config = (self.folder.json(self._path(name)) for name in _MARKERS)
        file = self.folder.files[marker].name
        name = posixpath.basename(self.path)
        if not name or _ARCHIVE.search(name):
            name = as_word((result or config).get("trial_name")) or marker
        task = as_word(result.get("task_name")) or posixpath.basename(as_word(dig(config, "task", "path")))
        task = task or name.rpartition("__")[0] or name
        rewards = dig(result, "verifier_result", "rewards") or decoded(self._text("reward.json"))
        outcome = verdict(as_object(rewards).get("reward", rewards) if rewards else self._text("reward.txt"))
        failure = None if outcome == "passed" else self._failure(result, outcome)
        ending = Ending(outcome=outcome, task_id=task, failure=failure)
        warnings: tuple[str, ...] = () if result else ("the trial's result.json is missing or damaged",)
        if not (log := self._agents_log()):
            warnings += ("the trial holds no log of the agent that can be read",)
            log = LogFile.from_bytes(file, dump_run(Run(format="harbor", task=task)).encode())
        return replace(log, trial=Trial(name, ending, warnings=warnings))

    def _path(self, name: str) -> str:
        return posixpath.join(self.path, name)

    def _source(self, name: str) -> str:
        """Files that were uploaded together have lost their folders."""
        return name if name in self.names else f"verifier/{name}"

    def _text(self, name: str) -> str:
        return self.folder.text(self._path(self._source(name)))

    def _agents_log(self) -> LogFile | None:
        """The ATIF file, else the agent's own log of the same run, which is all that a timeout leaves."""
        names = [name for name in self.names if name.startswith("agent/") or "/" not in name]
        for name in sorted(names, key=lambda name: (not name.endswith("trajectory.json"), name.count("/"))):
            path = self._path(name)
            if name.endswith("trajectory.json") and (document := self.folder.json(path)).get("steps"):
                return whole_log(self.folder, path, document)
            if name not in _MARKERS and (log := self.folder.get(path)) and self.folder.holds_a_run(log):
                return log
        return None

    def _failure(self, result: Object, outcome: Outcome) -> Failure | None:
        source = self._source("test-stdout.txt")
        output = plain(self._text("test-stdout.txt"))
        checked = self._tests(output, source) or broken_checker(
            output + plain(self._text("test-stderr.txt")), source
        )
        stop = _exception(result, tests_began(output))
        if checked and checked.kind == "infrastructure":
            return combined(checked, stop)
        if stop:
            if checked:
                stop.summary = f"{stop.summary.rstrip('.')}; then {checked.summary}"
            return combined(stop, checked)
        if checked or outcome != "failed" or not output.strip():
            return checked
        last = output.strip().rpartition("\n")[2]
        return quoted(
            "reported", f"The checker failed the run, and ended with: {brief(last)}", output, source
        )

    def _tests(self, output: str, source: str) -> Failure | None:
        """The printed output goes first: it has each case of a test, and what the case printed."""
        reports = [name for name in self.names if re.fullmatch(r"(verifier/.*|[^/]*)(ctrf.*json|xml)", name)]
        texts = {source: output} | {name: self.folder.text(self._path(name)) for name in reports}
        found = [failed_tests(tests, name) for name, text in texts.items() if (tests := tests_in(text))]
        return next((failure for failure in found if failure.tests[0].trace), found[0] if found else None)


def _exception(result: Object, tests_began: bool) -> Failure | None:
    kind = as_word(dig(result, "exception_info", "exception_type"))
    words = as_word(dig(result, "exception_info", "exception_message")) or kind
    if not kind:
        return None
    if kind == "VerifierTimeoutError" and tests_began:  # the agent's code may be what hangs
        return quoted("timeout", f"The tests began and never ended: {brief(words)}", words, "result.json")
    if _NOT_THE_AGENTS.search(kind) or result.get("agent_execution", True) is None:
        return quoted(
            "infrastructure", f"The harness failed with {kind}: {brief(words)}", words, "result.json"
        )
    if "Timeout" in kind:
        return quoted("timeout", f"The agent ran out of time: {brief(words)}", words, "result.json")
    return quoted("crash", f"The agent stopped with {kind}: {brief(words)}", words, "result.json")
