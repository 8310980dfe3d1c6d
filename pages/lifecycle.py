"""References, triggers, instances and the chain to the failure, as a graph."""

from trajdebug.ui.run_page import show_run_page


def render() -> None:
    show_run_page("lifecycle")
