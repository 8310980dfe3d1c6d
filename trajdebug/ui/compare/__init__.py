"""The sections of the Compare page."""

from trajdebug.ui.compare.sections import choose_references, compare, show_verdict
from trajdebug.ui.compare.table import show_side_by_side

__all__ = ["choose_references", "compare", "show_side_by_side", "show_verdict"]
