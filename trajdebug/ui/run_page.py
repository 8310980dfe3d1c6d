"""A page around the viewer: which run, whose diagnosis, and what to do with it."""

from dataclasses import replace

import streamlit as st

from trajdebug.ui.model import diagnose_with_model, show_progress
from trajdebug.ui.selection import Selection, current_selection, get_store, run_picker
from trajdebug.ui.sharing import share
from trajdebug.ui.viewer import Page, show_viewer


def show_run_page(page: Page) -> None:
    selection = current_selection()
    engine_key = f"engine-{selection.run.id}"
    has_two_answers = selection.diagnosis.engine == "model"
    if has_two_answers and st.session_state.get(engine_key) == "Rules":
        selection = _with_rules_answer(selection)
    # The viewer is sent before the row above it, so that the answer does not wait for the widgets.
    top = st.container(key="run-bar")
    show_viewer(page, selection)
    with top:
        with st.container(horizontal=True, vertical_alignment="center"):
            run_picker(selection.run)
            if has_two_answers:
                st.segmented_control(
                    "Engine",
                    ["Model", "Rules"],
                    default="Model",
                    required=True,
                    key=engine_key,
                    label_visibility="collapsed",
                )
            diagnose_with_model(selection.run)
            if st.button("Share"):
                share(selection)
        show_progress(selection.run)


def _with_rules_answer(selection: Selection) -> Selection:
    store = get_store()
    return replace(selection, diagnosis=store.corrected(store.diagnoses(selection.run.id)[-1]))
