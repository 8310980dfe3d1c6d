"""Add logs, and list the stored runs."""

from trajdebug import ui
from trajdebug.ui.runs.adding import add_logs
from trajdebug.ui.runs.listing import list_runs


def render() -> None:
    store = ui.get_store()
    first_start = not store.runs(limit=1)
    ui.page_title("Runs", "Add the log of an agent run, and see the step that made it fail.")
    add_logs(first_start=first_start)
    if not first_start:
        list_runs(store)
