"""Tells a checker that broke from one that found a fault."""

import re

from ..records import Evidence, Failure
from .kinds import brief

_TESTS_BEGAN = re.compile(
    r"^(?:=+ test session starts|Ran \d+ tests? in|running \d+ tests?$|=== RUN |--- (?:PASS|FAIL)"
    r"|Test Suites: |ImportError while loading conftest|(?:PASS|FAIL)(?:ED)?\b)|\b\d+ (?:passed|failed)\b",
    re.M,
)
# What installs or runs tests. Any other program that is missing may be the one that the agent had to make.
_TOOL = r"(?:uvx?|pipx?3?|pytest|tox|nox|poetry|conda|npm|npx|yarn|pnpm|jest|curl|wget|apt(?:-get)?)"
_TOOL_MISSING = re.compile(rf"[\s/]{_TOOL}: (?:command )?not found|No module named '?{_TOOL}\b")
_MACHINE_FAULT = re.compile(
    r"(?i:could not resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)"
    r"|network is unreachable|no space left on device|cannot connect to the docker daemon"
    r"|failed to (?:download|fetch)|failed to connect to \S+\.[a-z]+ port|error sending request for url"
    r"|request failed after \d+ retries|no matching distribution found|unable to access 'http"
    r"|unable to locate package|could not get lock|npm (?:err!|error) network)"
)
_DOWNLOAD_FAULT = re.compile(r"curl: \(\d+\)")
_OWN_SERVER = re.compile(r"localhost|127\.0\.0\.1|0\.0\.0\.0")
_CLOSING_LINES = 12


def tests_began(output: str) -> bool:
    return bool(_TESTS_BEGAN.search(output))


def tool_is_missing(output: str) -> bool:
    return bool(_TOOL_MISSING.search(output))


def broken_checker(output: str, source: str) -> Failure | None:
    """A failure of the infrastructure, if no test ran and the output ends on a fault in its own set-up."""
    if tests_began(output):
        return None
    lines = [line.strip() for line in output.split("\n") if line.strip() and not _OWN_SERVER.search(line)]
    faults = [line for line in lines[-_CLOSING_LINES:] if _is_fault(line)]
    if not faults:
        return None
    causes = [line for line in lines if _is_fault(line) or _DOWNLOAD_FAULT.match(line)]
    return Failure(
        kind="infrastructure",
        summary=f"No test ran, because the checker failed to set itself up: {brief(causes[0])}",
        evidence=[
            Evidence(source=source, text=line[:500]) for line in dict.fromkeys(causes[:3] + faults[-1:])
        ],
    )


def _is_fault(line: str) -> bool:
    is_warning = line.lower().startswith(("w:", "warn"))
    return not is_warning and bool(_TOOL_MISSING.search(line) or _MACHINE_FAULT.search(line))
