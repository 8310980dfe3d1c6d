"""Values that no tool and no user supplied, blamed on the step where they entered the run."""

from collections.abc import Iterator

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.reading.coding import Coding
from trajdebug.diagnosis.rules.provenance.figures import unsupported_figures
from trajdebug.diagnosis.rules.provenance.ids import invented_ids, placeholders


def detect(context: Context) -> Iterator[Finding]:
    invented = list(invented_ids(context))
    yield from invented
    yield from placeholders(context)
    if not context.shared(Coding).edits:
        yield from unsupported_figures(context, {value for finding in invented for value in finding.values})
