"""Errors in an agent's explicit state. A run without state does not even import these detectors."""

from collections.abc import Iterator

from trajdebug.analysis.context import Context
from trajdebug.diagnosis.findings import Finding


def detect(context: Context) -> Iterator[Finding]:
    if not any(step.state for step in context.run.steps):
        return
    from trajdebug.diagnosis.detectors.state import (
        best,
        contradictions,
        labels,
        lost,
        noise,
        rejected,
        shapes,
        unrecorded,
    )
    from trajdebug.diagnosis.detectors.state.fate import settle
    from trajdebug.diagnosis.detectors.state.habits import Habits
    from trajdebug.diagnosis.detectors.state.ledger import Ledger

    ledger = Ledger(context.run)
    habits = Habits(ledger)
    # Where several see the same error, the first of these has the best words for it.
    detectors = (
        rejected.detect,
        shapes.detect,
        contradictions.detect_actions,
        best.detect,
        noise.detect,
        contradictions.detect_patches,
        labels.detect_patches,
        labels.detect_actions,
        lost.detect,
        unrecorded.detect,
    )
    yield from settle(ledger, [suspicion for detector in detectors for suspicion in detector(ledger, habits)])
    if ledger.unchecked:
        # Raised last, so that it is reported as "could not check" and the findings above still count.
        raise ledger.unchecked
