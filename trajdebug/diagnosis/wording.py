"""How an answer is put, so that the pages, the reports and the terminal say the same."""

from trajdebug.analysis.quotes import Quote
from trajdebug.analysis.remarks import Sign
from trajdebug.diagnosis.records import Candidate, Diagnosis, Grounds
from trajdebug.ingest import FailureKind
from trajdebug.text import count

FAILURE_TITLES: dict[FailureKind, str] = {
    "tests": "Tests failed",
    "actions": "Wrong or missing actions",
    "answer": "Wrong answer",
    "timeout": "Out of time",
    "crash": "The agent crashed",
    "reported": "Reported as failed",
    "infrastructure": "The checker or the machine broke",
}
_GROUNDS: dict[Grounds, str] = {
    "correction": "chosen by hand",
    "replay": "proved by replay",
    "conflict": "a quoted conflict with the log",
    "model": "a model's judgement",
    "comparison": "a difference from the passing runs of this task",
    "position": "its position alone",
}
SIGNS: dict[Sign, str] = {
    "corrected": "you corrected it",
    "interrupted": "you interrupted it",
    "rejected": "you rejected a call",
    "reverted": "you took it back",
    "failed_check": "it ended on a failed check",
    "broke_rule": "it broke a rule",
    "failed": "the failure leads here",
}
_WORTH_READING = 3


def finding(diagnosis: Diagnosis) -> Candidate | None:
    """The step to call critical. One that is ranked first by its position alone is not."""
    first = diagnosis.critical
    return first if first and first.grounds != "position" else None


def worth_reading(diagnosis: Diagnosis) -> list[Candidate]:
    """Where to start when there is no finding, best first."""
    return [] if finding(diagnosis) else diagnosis.ranking[:_WORTH_READING]


def grounds_of(candidate: Candidate) -> str:
    """A phrase to follow "Grounds:"."""
    if candidate.grounds == "conflict" and candidate.reference and candidate.reference.field == "failure":
        return "a quoted conflict with how the run failed"
    return _GROUNDS[candidate.grounds]


def standing(candidate: Candidate) -> str:
    """The grounds, with the confidence where it is an estimate of a finding."""
    is_estimate = candidate.grounds not in ("correction", "replay", "position")
    return grounds_of(candidate) + (
        f" · {max(candidate.confidence, 0.01):.0%} confidence" if is_estimate else ""
    )


def no_finding(diagnosis: Diagnosis) -> str:
    """The one line that stands in place of a critical step."""
    if diagnosis.outcome == "passed":
        return "This run passed."
    if _is_broken(diagnosis):
        return "No step is blamed: this result says nothing about the agent."
    if diagnosis.failure:
        return "The log does not show which step led to this."
    if diagnosis.outcome == "unknown":
        return "The log does not show what went wrong, or whether anything did."
    return "The log does not show what went wrong."


def ways_forward(diagnosis: Diagnosis) -> dict[str, str]:
    """The ways to a real answer that are still open, as {what to do: what it gives}."""
    if finding(diagnosis) or diagnosis.outcome == "passed" or _is_broken(diagnosis):
        return {}
    ways = {}
    if not diagnosis.failure or diagnosis.failure.kind in ("timeout", "crash", "reported"):
        ways["Say how it failed"] = "The failing tests or the right answer can be traced back to a step."
    ways["Add a passing run"] = "A good try at the same task shows where this one left the path."
    if diagnosis.engine != "model":
        ways["Ask a model"] = "It can judge what rules cannot, and its quotes are checked."
    return ways


def episodes_headline(diagnosis: Diagnosis) -> str:
    """The line above a session's episodes. Empty for a run with one, which needs no list."""
    if len(diagnosis.episodes) < 2:
        return ""
    wrong = sum(episode.outcome == "failed" for episode in diagnosis.episodes)
    requests = count(len(diagnosis.episodes), "request")
    if wrong:
        return f"{wrong} of {requests} went wrong"
    but = ", but one step holds an error" if finding(diagnosis) else ""
    return f"None of {requests} shows a sign of going wrong{but}"


def place_of(quote: Quote) -> str:
    if quote.step:
        return f"step {quote.step}"
    return "the failure" if quote.field == "failure" else "the task"


def _is_broken(diagnosis: Diagnosis) -> bool:
    return diagnosis.failure is not None and diagnosis.failure.kind == "infrastructure"
