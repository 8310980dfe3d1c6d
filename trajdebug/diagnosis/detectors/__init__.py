"""Stage one on the ``rules`` engine: the table of detectors.

The detector reported as ``family.kind`` is the function ``kind`` in the file or folder ``family``.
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
    results,
    state,
)
from trajdebug.diagnosis.detectors.provenance import claims, values
from trajdebug.diagnosis.detectors.state.kinds import KINDS
from trajdebug.diagnosis.findings import Finding

Detector = Callable[[Context], Iterable[Finding]]
ENTRY_POINT = "trajdebug.detectors"


def _named(*detectors: Detector) -> dict[str, Detector]:
    family = detectors[0].__module__.removeprefix(f"{__name__}.").partition(".")[0]
    return {f"{family}.{each.__name__}": each for each in detectors}


DETECTORS: dict[str, Detector] = {
    **_named(calls.failed, calls.malformed, calls.environment, calls.format, calls.turn),
    **_named(garbled.arguments),
    **_named(loops.retry, loops.repeat, loops.request),
    **_named(values.argument, values.placeholder, values.figure, claims.assumed, claims.unchecked),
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
