"""The causes behind many runs, and what changed between two batches."""

from trajdebug import ui


def render() -> None:
    from trajdebug.ui.patterns import show_patterns

    ui.page_title("Patterns", "The few causes behind most failures, and what a change fixed or broke.")
    show_patterns(ui.get_store())
