"""The critical step, the life of each error, and the transcript."""

from trajdebug.ui.run_bar import run_bar
from trajdebug.ui.viewer import show_viewer


def render() -> None:
    show_viewer("timeline", run_bar())
