"""Sums up many runs: the mistakes behind most failures, and what changed between two batches."""

BREAKDOWNS = {
    "tool": "tool",
    "actor": "actor",
    "model": "agent's model",
    "kind": "trigger kind",
    "detector": "detector",
    "position": "position in the run",
}
