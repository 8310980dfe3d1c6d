"""Values that no tool and no user supplied, blamed on the step where they entered the run."""

from collections.abc import Iterator

from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.diagnosis.detectors.provenance.figures import unsupported_figures
from trajdebug.diagnosis.detectors.provenance.ids import invented_ids, placeholders
from trajdebug.diagnosis.findings import Finding


def detect(context: Context) -> Iterator[Finding]:
    invented = list(invented_ids(context))
    yield from invented
    yield from placeholders(context)
    if not context.shared(Coding).edits:
        yield from unsupported_figures(context, {value for finding in invented for value in finding.values})
