"""Sums up many runs: the causes behind most failures, and what changed between two batches."""

BREAKDOWNS = {
    "tool": "tool",
    "actor": "actor",
    "model": "agent's model",
    "kind": "trigger kind",
    "detector": "detector",
    "assertion": "failing assertion",
    "position": "position in the run",
}
