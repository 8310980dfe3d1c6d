"""How far a run is from runs known to have passed, and where it parts from them."""

from trajdebug.compare.comparison import compare_runs, divergence_hints
from trajdebug.compare.records import CAVEAT, Comparison, Difference, Divergence, Match, Row, Side

__all__ = [
    "CAVEAT",
    "Comparison",
    "Difference",
    "Divergence",
    "Match",
    "Row",
    "Side",
    "compare_runs",
    "divergence_hints",
]
