"""The Patterns page."""

import streamlit as st

from trajdebug import ui
from trajdebug.patterns.tables import Patterns
from trajdebug.store import Store
from trajdebug.ui.filters import filter_runs
from trajdebug.ui.patterns.batches import show_batches
from trajdebug.ui.patterns.overview import show_overview

_VIEWS = ("Top causes", "Two batches", "Ask")


def show_patterns(store: Store) -> None:
    if not store.runs(limit=1):
        ui.empty_state("No runs yet", "Upload a folder's worth of logs, and what they share appears here.")
        with st.container(horizontal_alignment="center"):
            ui.page_link("runs", "Go to Runs →")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View", _VIEWS, default=_VIEWS[0], required=True, label_visibility="collapsed"
        )
        where = filter_runs("patterns", tag=store.counts("tag"), model=store.counts("model"))
    if view == _VIEWS[1]:
        show_batches(store, where)
    elif view == _VIEWS[2]:
        from trajdebug.ui.patterns.question import show_question

        show_question(store, where)
    elif (patterns := Patterns(store, where)).runs.empty:
        ui.empty_state("No run matches", "Take a word or a tag away.")
    else:
        show_overview(patterns)
