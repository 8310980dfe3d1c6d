"""Proving the cause and the fix by running the agent again."""

import streamlit as st

from trajdebug import ui
from trajdebug.ui import replay as sections


def render() -> None:
    selection = ui.select_run("Replay", "Test the diagnosis and the fix by running the agent again.")
    if not any(step.role == "agent" for step in selection.run.steps):
        ui.empty_state("The agent took no step", "There is nothing to replay.")
        return
    one_step, to_the_end = st.tabs(["One step", "To the end"])
    with one_step, ui.guarded():
        sections.show_one_step(selection)
    with to_the_end, ui.guarded():
        sections.show_to_the_end(selection)
