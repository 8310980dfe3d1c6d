"""Stage one on the ``rules`` engine: the table of detectors.

The detector reported as ``family.kind`` is the function ``kind`` in the file ``family.py``.
"""

from collections.abc import Callable, Iterable
from functools import cache

from trajdebug.analysis.context import Context
from trajdebug.diagnosis.detectors import (
    calls,
    coding,
    completion,
    garbled,
    horizon,
    instructions,
    intent,
    loops,
    provenance,
    results,
    state,
)
from trajdebug.diagnosis.detectors.state.kinds import KINDS
from trajdebug.diagnosis.findings import Finding

Detector = Callable[[Context], Iterable[Finding]]
ENTRY_POINT = "trajdebug.detectors"


def _named(*detectors: Detector) -> dict[str, Detector]:
    return {f"{each.__module__.rpartition('.')[2]}.{each.__name__}": each for each in detectors}


DETECTORS: dict[str, Detector] = {
    **_named(calls.failed, calls.malformed, calls.environment, calls.format, calls.turn),
    **_named(garbled.arguments),
    **_named(loops.retry, loops.repeat, loops.request),
    **_named(provenance.argument, provenance.placeholder, provenance.figure),
    **_named(provenance.assumed, provenance.unchecked),
    **_named(results.empty),
    **_named(intent.value),
    **_named(instructions.forbidden, instructions.precondition, instructions.count),
    **_named(instructions.confirmation, instructions.objection, instructions.order),
    **_named(completion.false_success, completion.cut_short, completion.gave_up),
    **_named(horizon.forgotten, horizon.drift),
    **_named(coding.not_applied, coding.syntax, coding.tests_fail, coding.tests_weakened, coding.untested),
    # One bad write trips several checks, so this family is run as one and reports under ``KINDS``.
    "state": state.detect,
}


def reported_names() -> list[str]:
    return [*(name for name in DETECTORS if name != "state"), *(f"state.{kind}" for kind in KINDS)]


@cache
def installed_detectors() -> dict[str, Detector]:
    """Other packages' detectors. Each loads when first run, so a broken one is reported like a crash."""
    from importlib.metadata import EntryPoint, entry_points

    def deferred(entry: EntryPoint) -> Detector:
        return lambda context: entry.load()(context)

    return {f"{entry.name} ({entry.value})": deferred(entry) for entry in entry_points(group=ENTRY_POINT)}
