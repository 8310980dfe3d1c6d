"""Stage one on the ``rules`` engine: the table of detectors.

A trigger's ``detector`` is ``family.kind``. The ranker weighs families, and lessons group by kind.
"""

from collections.abc import Callable, Iterable
from functools import cache

from trajdebug.analysis.context import Context
from trajdebug.diagnosis.detectors import (
    amendments,
    calls,
    coding,
    completion,
    entities,
    extremes,
    horizon,
    instructions,
    intent,
    loops,
    omissions,
    provenance,
    restating,
    results,
    schemas,
    state,
)
from trajdebug.diagnosis.findings import Finding

Detector = Callable[[Context], Iterable[Finding]]
ENTRY_POINT = "trajdebug.detectors"

DETECTORS: dict[str, Detector] = {
    "failed calls": calls.detect,
    "tool schemas": schemas.detect,
    "loops": loops.detect,
    "provenance": provenance.detect,
    "made-up data": provenance.invention,
    "misread results": results.detect,
    "restated results": restating.detect,
    "highest and lowest": extremes.detect,
    "misread records": entities.detect,
    "thought against action": intent.detect,
    "prohibitions": instructions.prohibitions,
    "limits": instructions.limits,
    "consent": instructions.consent,
    "completion": completion.detect,
    "omissions": omissions.detect,
    "corrections by the user": amendments.detect,
    "drift": horizon.detect,
    "coding": coding.detect,
    "state": state.detect,
}


@cache
def installed_detectors() -> dict[str, Detector]:
    """Other packages' detectors. Each loads when first run, so a broken one is reported like a crash."""
    from importlib.metadata import EntryPoint, entry_points

    def deferred(entry: EntryPoint) -> Detector:
        return lambda context: entry.load()(context)

    return {f"{entry.name} ({entry.value})": deferred(entry) for entry in entry_points(group=ENTRY_POINT)}
