"""The current run's snippet, and the lessons of all runs."""

from trajdebug import ui
from trajdebug.memory.library import Memory
from trajdebug.ui.memory.lessons import show_lessons
from trajdebug.ui.memory.snippet import show_snippet

PURPOSE = "What to tell the agent next time."


def render() -> None:
    memory = Memory(ui.get_store())
    if memory.store.runs(limit=1):
        show_snippet(memory, ui.select_run("Memory", PURPOSE))
    else:
        ui.page_title("Memory", PURPOSE)
        ui.notice("No runs yet. Each failed run that you upload leaves a snippet here.")
        ui.page_link("runs", "Go to Runs →")
    show_lessons(memory)
