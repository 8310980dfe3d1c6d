"""Which language model to use, and its answer for the current run beside the rules'."""

import streamlit as st

from trajdebug import ui
from trajdebug.ui import model


def render() -> None:
    ui.page_title(
        "Model", "Optional. A language model judges what rules cannot; logs go to it only when you ask."
    )
    model.settings_form()
    store, run_id = ui.get_store(), ui.current_run_id()
    if run_id and store.diagnoses(run_id):
        run = store.run(run_id)
        st.subheader("Current run")
        ui.page_link("timeline", ui.run_label(run), run.id)
        model.diagnose_with_model(run)
        model.show_progress(run)
        model.compare_engines(run)
