"""Asks for the actions, the goal and the state, and shows the way out."""

import streamlit as st

from trajdebug import ui
from trajdebug.ingest import LogFile, Run
from trajdebug.repair import WayOut
from trajdebug.repair.way_out import propose_way_out

_FILES = {
    "actions": ("Declared actions", "JSON or TOML. Without it, actions are learned from the stored runs."),
    "goal": ("Goal", "JSON. Without it, the goal in the actions file is used."),
    "state": ("State of the world", "JSON. Without it, the agent's own last state is used."),
}


def ask_for_way_out(run: Run) -> WayOut | None:
    """The way out last found for this run, if any."""
    key = f"way-out-{run.id}"
    ui.show_text("Search for calls that lead from the broken state to the goal. No model is called.", "muted")
    with st.form(f"{key}-form", border=False):
        files = {}
        for column, (name, (label, hint)) in zip(st.columns(3), _FILES.items(), strict=True):
            upload = column.file_uploader(label, help=hint, key=f"{key}-{name}")
            files[name] = LogFile.from_bytes(upload.name, upload.getvalue()) if upload else None
        asked = st.form_submit_button("Find a way out")
    if asked:
        st.session_state.pop(key, None)
        with ui.guarded(), st.spinner("Searching"):
            st.session_state[key] = propose_way_out(run, ui.get_store(), **files)
    way_out: WayOut | None = st.session_state.get(key)
    if way_out:
        ui.notice(way_out.explanation, "success" if way_out.calls else "warning")
        ui.show_text("\n".join(f"{n}. {call}" for n, call in enumerate(way_out.calls or [], 1)), "code")
    return way_out
