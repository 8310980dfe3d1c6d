"""A SWE-bench evaluation, of any agent's logs: a report an instance, a summary, or a table of results."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..endings import Ending, Trial
from ..errors import LogError
from ..failures.checker import broken_checker
from ..failures.kinds import brief, quoted
from ..failures.reports import plain
from ..failures.swe_bench import BAD_PATCH, NO_PATCH, report_failure
from ..files.logfile import LogFile
from ..files.tables import csv_records
from ..outcomes import verdict
from ..values import as_list, as_object, as_word
from .folder import Claims, Folder

_SUMMARY_SIGNS = re.compile(rb'"(?:(?:un)?resolved_(?:ids|instances)|no_generation)"')
_SUMMARY_LISTS = {
    "resolved_ids": "passed",
    "resolved": "passed",
    "unresolved_ids": "failed",
    "empty_patch_ids": "empty",
    "no_generation": "empty",
    "error_ids": "error",
}
_LOG = re.compile(r"\.traj(?:\.json)?$|\.jsonl?$")
_OTHER_FILES = re.compile(
    r"(?:all_)?preds\.jsonl?|minisweagent\.log|run_batch.*|run_instance\.log|test_output\.txt|report\.json"
    r"|output\.(?:swebench|critic_attempt_\d+)\.jsonl|output\.jsonl\.bak|instance_.*\.log"
)


class _Result(NamedTuple):
    path: str
    rank: int
    """A report says more than a summary, and a summary more than a table."""
    ending: Callable[[], Ending]


def claim(folder: Folder) -> Claims:
    results: defaultdict[str, list[_Result]] = defaultdict(list)
    claims: Claims = {}
    for path in folder.files:
        for instance, result in _results_in(folder, path):
            results[instance].append(result)
            claims[path] = None
    logs: dict[tuple[str, str], list[str]] = defaultdict(list)
    is_job = results or any(_is_openhands_output(folder, path) for path in folder.files)
    for path in [path for path in folder.files if path not in claims] if is_job else ():
        parent, name = posixpath.split(path)
        stem = _LOG.sub("", name) if _LOG.search(name) else name.partition(".")[0]
        instance = next((word for word in (stem, _folder_name(path)) if word in results), "")
        if _is_openhands_output(folder, path):
            claims[path] = partial(_many_runs, folder, path, results)
        elif _OTHER_FILES.fullmatch(name) or "/llm_completions/" in f"/{path}":
            claims[path] = None
        elif instance and _LOG.search(name):
            logs[parent, instance].append(path)
        elif instance and name.endswith(".log"):
            claims[path] = None
        elif instance and folder.holds_a_run(folder.files[path]):
            logs[parent, instance].append(path)
    for (_, instance), paths in logs.items():
        claims |= dict.fromkeys(paths)
        runs = [path for path in paths if folder.holds_a_run(folder.files[path])] if paths[1:] else paths
        claims |= {path: partial(_one_run, folder, path, results[instance]) for path in runs}
    return claims if any(claims.values()) else {}


def _is_openhands_output(folder: Folder, path: str) -> bool:
    """OpenHands writes all the runs of an evaluation into one file."""
    return posixpath.basename(path) == "output.jsonl" and b'"instance_id"' in folder.peek(path)


def _folder_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path)) or "upload"


def _one_run(folder: Folder, path: str, results: list[_Result]) -> LogFile:
    return replace(folder.files[path], trial=Trial(posixpath.basename(path), _nearest(path, results)))


def _many_runs(folder: Folder, path: str, results: dict[str, list[_Result]]) -> LogFile:
    endings = {instance: _nearest(path, found) for instance, found in results.items()}
    return replace(folder.files[path], trial=Trial(posixpath.basename(path), by_task=endings))


def _nearest(path: str, results: list[_Result]) -> Ending:
    """A folder may hold several evaluations of the same instances, each under a name of its own."""
    parts = set(path.split("/")[:-1])

    def closeness(result: _Result) -> tuple[int, int]:
        return len(parts & set(result.path.split("/")[:-1])), result.rank

    return max(results, key=closeness).ending()


def _results_in(folder: Folder, path: str) -> Iterator[tuple[str, _Result]]:
    parent, name = posixpath.split(path)
    if name.endswith(".csv") and re.match(rb"(?=.*\binstance_id\b).*\bresolved\b", folder.peek(path)):
        rows = []
        with suppress(LogError):  # left unclaimed, it is named as a file that could not be read
            rows = list(
                csv_records(folder.text(path), name, lambda header: "instance_id" in header, "results")
            )
        for _, row in rows:
            if instance := row.get("instance_id"):
                ending = partial(Ending, outcome=verdict(row.get("resolved")), task_id=instance)
                yield instance, _Result(path, 0, ending)
    elif name == "report.json" or (name.endswith(".json") and _SUMMARY_SIGNS.search(folder.peek(path))):
        document = folder.json(path)
        for instance, report in {_folder_name(path): document, **document}.items():
            if isinstance(as_object(report).get("resolved"), bool):
                named = as_word(report.get("instance_id")) or instance
                yield named, _Result(path, 2, partial(_reported, folder, path, named))
        for key, state in _SUMMARY_LISTS.items():
            for instance in map(as_word, as_list(document.get(key))):
                yield instance, _Result(path, 1, partial(_listed, name, instance, state))
    elif name == "run_instance.log" and posixpath.join(parent, "report.json") not in folder.files:
        instance = _folder_name(path)
        yield instance, _Result(path, 2, partial(_unreported, folder, path, instance))


def _listed(source: str, instance: str, state: str) -> Ending:
    if state == "error":
        summary = "The harness met an error and gave no verdict."
        return Ending(task_id=instance, failure=quoted("infrastructure", summary, instance, source))
    failure = quoted("reported", NO_PATCH, instance, source) if state == "empty" else None
    return Ending(outcome="passed" if state == "passed" else "failed", task_id=instance, failure=failure)


def _unreported(folder: Folder, path: str, instance: str) -> Ending:
    """The harness writes no report when it cannot apply the patch, or cannot finish the tests."""
    log, source = folder.text(path), posixpath.basename(path)
    if found := re.search(r">>>>> Patch Apply Failed.*(?:\n.+)*", log):
        failure = quoted("reported", BAD_PATCH, found[0], source)
    elif found := re.search(r"Test timed out after.*", log):
        failure = quoted("timeout", f"The tests began and never ended: {found[0]}", found[0], source)
    else:
        line = next(iter(re.findall(r"(?m)^.*(?:Error|ERROR).*", log)), log.strip().rpartition("\n")[2])
        failure = quoted("infrastructure", f"The harness gave no verdict: {brief(line)}", line, source)
        return Ending(task_id=instance, failure=failure)
    return Ending(outcome="failed", task_id=instance, failure=failure)


def _reported(folder: Folder, path: str, instance: str) -> Ending:
    document = folder.json(path)
    report = as_object(document.get(instance)) or document
    if report["resolved"]:
        return Ending(outcome="passed", task_id=instance)
    output = plain(folder.text(posixpath.join(posixpath.dirname(path), "test_output.txt")))
    failure = broken_checker(output, "test_output.txt") or report_failure(report, "report.json", output)
    return Ending(outcome="failed", task_id=instance, failure=failure)
