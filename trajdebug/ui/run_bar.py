import streamlit as st

from trajdebug.ui.selection import Selection, pick_run


def run_bar() -> Selection:
    return pick_run(st.container(horizontal=True))
