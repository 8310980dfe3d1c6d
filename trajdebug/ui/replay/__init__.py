"""The two halves of the Replay page."""

from trajdebug.ui.replay.one_step import show_one_step
from trajdebug.ui.replay.to_the_end import show_to_the_end

__all__ = ["show_one_step", "show_to_the_end"]
