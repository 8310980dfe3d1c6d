"""The current run's snippet, and the lessons of all runs."""

import streamlit as st

from trajdebug import ui
from trajdebug.memory.library import Memory
from trajdebug.store import RunFilter
from trajdebug.ui.memory.lessons import show_lessons
from trajdebug.ui.memory.snippet import show_snippet

PURPOSE = "What to tell the agent next time."


def render() -> None:
    memory = Memory(ui.get_store())
    if (wanted := ui.current_run_id()) and not memory.store.run_ids(RunFilter(ids=[wanted])):
        # The lessons do not depend on the open run, so the page goes on without it.
        st.query_params.pop("run", None)
        ui.notice("The run that was open is not here any more.")
    if memory.store.runs(limit=1):
        show_snippet(memory, ui.select_run("Memory", PURPOSE))
    else:
        ui.page_title("Memory", PURPOSE)
        ui.notice("No runs yet. Each failed run that you upload leaves a snippet here.")
        ui.page_link("runs", "Go to Runs →")
    show_lessons(memory)
