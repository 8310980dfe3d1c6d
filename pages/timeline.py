"""The critical step, the life of each error, and the transcript."""

from trajdebug.ui.run_page import show_run_page


def render() -> None:
    show_run_page("timeline")
