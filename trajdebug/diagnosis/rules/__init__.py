"""Stage one on the ``rules`` engine: the table of detectors."""

from collections.abc import Callable, Iterable

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.rules import failed_calls

Detector = Callable[[Context], Iterable[Finding]]

DETECTORS: dict[str, Detector] = {
    "calls": failed_calls.detect,
}
