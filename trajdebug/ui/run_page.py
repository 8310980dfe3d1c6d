"""A page around the viewer: which run, whose diagnosis, and what to do with it."""

from dataclasses import replace

import streamlit as st

from trajdebug.diagnosis.wording import finding
from trajdebug.ui.failure import say_how_it_failed
from trajdebug.ui.links import open_page
from trajdebug.ui.model import diagnose_with_model, show_progress
from trajdebug.ui.selection import current_selection, get_store, run_picker
from trajdebug.ui.sharing import share
from trajdebug.ui.viewer import Page, show_viewer


def show_run_page(page: Page) -> None:
    selection = current_selection()
    store, standing = get_store(), selection.diagnosis.engine.capitalize()
    has_lesson = finding(selection.diagnosis) is not None
    answers = {found.engine.capitalize(): found for found in store.diagnoses(selection.run.id)}
    # A new answer that takes the old one's place is shown at once.
    engine_key = f"engine-{selection.run.id}-{standing}"
    if (chosen := st.session_state.get(engine_key, standing)) != standing and chosen in answers:
        selection = replace(selection, diagnosis=store.corrected(answers[chosen]))
    # The viewer is sent before the row above it, so that the answer does not wait for the widgets.
    top = st.container(key="run-bar")
    show_viewer(page, selection)
    with top:
        with st.container(horizontal=True, vertical_alignment="center"):
            run_picker(selection.run)
            if len(answers) > 1:
                st.segmented_control(
                    "Engine",
                    sorted(answers, key=lambda engine: engine != standing),
                    default=standing,
                    required=True,
                    key=engine_key,
                    label_visibility="collapsed",
                )
            say_how_it_failed(selection)
            diagnose_with_model(selection.run)
            if st.button("Share"):
                share(selection)
            if has_lesson and st.button("Export the lesson", type="primary"):
                open_page("memory", selection.run.id)
        show_progress(selection.run)
