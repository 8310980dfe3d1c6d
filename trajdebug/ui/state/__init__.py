"""The sections of the State page."""

from trajdebug.ui.state.cost import show_context_cost
from trajdebug.ui.state.stepping import show_state

__all__ = ["show_context_cost", "show_state"]
