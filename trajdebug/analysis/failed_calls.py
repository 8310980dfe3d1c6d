"""Which failed calls are errors, whose fault they are, and whether a later call made up for them."""

import re
from typing import Literal, NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.quotes import Quote
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.words import overlap

Cause = Literal["environment", "malformed", "failed"]

_ENVIRONMENT = re.compile(
    r"timed? ?out|rate.?limit|too many requests|quota|(?:status|http|error|code)\D{0,12}(?:429|50[0234]"
    r"|403)\b"
    r"|\b(?:429|50[0234]|403) [a-z]|unavailable \(|service (?:is )?(?:temporarily )?unavailable|temporar"
    r"|bad gateway"
    r"|internal server|connection (?:reset|refused|aborted|error|closed)|connectionerror|unreachable"
    r"|overloaded"
    r"|no space left|out of memory|name resolution|(?<!\S)[a-z][\w.+-]*: command not found"
    r"|超时|限流|不可用|繁忙"
)
_MALFORMED = re.compile(
    r"syntax ?error|indentationerror|nameerror|invalid (?:json|format|action|command|tool|arg|param)"
    r"|jsondecode"
    r"|not a valid tool|unknown (?:tool|function|language|arg)|missing \d* ?required"
    r"|unexpected (?:keyword|token)"
    r"|validation ?error|could not parse|required (?:arg|param|field|prop)|参数"
)
_NOT_THERE = re.compile(r"not found|not find|no such|not exist|no results|未找到|不存在")
_REPRODUCES = re.compile(r"(?i)\brepro(?:duc|\b|_)")
_LOOK_AHEAD = 60


class FailedCall(NamedTuple):
    attempt: Attempt
    cause: Cause
    repair: Attempt | None
    """The later call that achieved the same thing."""

    @property
    def object(self) -> str:
        return object_of(self.attempt)

    @property
    def resolution(self) -> Quote | None:
        return self.repair.quote() if self.repair else None


def object_of(attempt: Attempt) -> str:
    """What a call is about, so that retries of it form one error."""
    if attempt.is_code:
        return f"{attempt.label} of step {attempt.step}"
    if attempt.command is None and attempt.effect != "read" and attempt.resources:
        return f"{attempt.label} on {attempt.resources[0]}"
    return attempt.label if attempt.command else f"call to {attempt.label}"


def failures(context: Context) -> list[FailedCall]:
    calls, coding = context.shared(attempts), context.shared(Coding)
    found = []
    for position, attempt in enumerate(calls):
        if not attempt.failed or not attempt.complaint.text or attempt in context.shared(garbled):
            continue
        cause = _cause(attempt)
        if cause == "failed" and _is_exploration(context, attempt):
            continue
        if attempt in coding.checks and (failing_tests(attempt) or (coding.edits and cause == "failed")):
            continue  # a check that fails has done its job; the coding detectors judge the edit
        if coding.broken_by(attempt) or (attempt in coding.edits and cause != "environment"):
            continue
        later = calls[position + 1 : position + _LOOK_AHEAD]
        repair = next((retry for retry in later if _achieves(attempt, retry, coding)), None)
        found.append(FailedCall(attempt, cause, repair))
    return found


def failure_by_call(context: Context) -> dict[Attempt, FailedCall]:
    return {failure.attempt: failure for failure in context.shared(failures)}


def _cause(attempt: Attempt) -> Cause:
    complaint = attempt.complaint.text.lower()
    if _MALFORMED.search(complaint):
        return "malformed"
    return "environment" if _ENVIRONMENT.search(f"{complaint}\n{attempt.result[-200:].lower()}") else "failed"


def _is_exploration(context: Context, attempt: Attempt) -> bool:
    """A reproduction is no error, nor is a look that finds nothing, unless for a record that was made up."""
    if attempt.command is not None:
        return attempt.shows_file or bool(_REPRODUCES.search(shell.skeleton(attempt.command)))
    if attempt.is_code or attempt.effect != "read" or not _NOT_THERE.search(attempt.complaint.text.lower()):
        return False
    if "search" in attempt.verbs:
        return True
    origins = context.graph.origins
    return all(
        origins[value].supplied for value in extract_values(attempt.call.arguments) if value in origins
    )


def _achieves(failed: Attempt, retry: Attempt, coding: Coding) -> bool:
    if retry.call.result is None or retry.step == failed.step:
        return False
    if failed in coding.checks and retry in coding.checks:
        return not retry.failed or bool(failing_tests(retry))
    if retry.failed or retry.finishes:
        return False
    if not failed.is_structured:
        does_less = (retry.empty and failed.is_code) or (retry.shows_file and not failed.shows_file)
        return not does_less and overlap(failed.topic, retry.topic) >= 0.4
    if failed.effect == "read":
        return _finds_the_same(failed, retry)
    if retry.name != failed.name:
        # Any tool that writes the file will do, but another change to the same record is other work.
        same_file = any("/" in path and path in retry.resources for path in failed.resources[:1])
        return retry.effect != "read" and (same_file or overlap(failed.topic, retry.topic) >= 0.75)
    if failed.resources and retry.resources and failed.resources[0] != retry.resources[0]:
        # The same tool on another record is other work, unless the first record did not exist.
        return bool(_NOT_THERE.search(failed.complaint.text.lower()))
    return True


def _finds_the_same(failed: Attempt, retry: Attempt) -> bool:
    """Whether a later call looks up what a failed one was after."""
    if retry.call.arguments == failed.call.arguments:
        return True
    if retry.empty:
        return False
    same_verb = retry.effect == "read" and not failed.verbs.isdisjoint(retry.verbs)
    return retry.name == failed.name or (same_verb and overlap(failed.topic, retry.topic) >= 0.4)
