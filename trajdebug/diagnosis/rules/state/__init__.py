"""Errors in an agent's explicit state. A run without state does not even import these detectors."""

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding


def detect(context: Context) -> list[Finding]:
    if not any(step.state for step in context.run.steps):
        return []
    from trajdebug.diagnosis.rules.state import (
        best,
        contradictions,
        lost,
        noise,
        rejected,
        shapes,
        unrecorded,
    )
    from trajdebug.diagnosis.rules.state.fate import settle
    from trajdebug.diagnosis.rules.state.habits import Habits
    from trajdebug.diagnosis.rules.state.ledger import Ledger

    ledger = Ledger(context.run)
    habits = Habits(ledger)
    # Where several see the same error, the first of these has the best words for it.
    detectors = (
        rejected.detect,
        shapes.detect,
        contradictions.detect_actions,
        best.detect,
        noise.detect,
        lost.detect,
        contradictions.detect_patches,
        unrecorded.detect,
    )
    return settle(ledger, [suspicion for detector in detectors for suspicion in detector(ledger, habits)])
