"""References, triggers, instances and the chain to the failure, as a graph."""

from trajdebug.ui.run_bar import run_bar
from trajdebug.ui.viewer import show_viewer


def render() -> None:
    show_viewer("lifecycle", run_bar())
