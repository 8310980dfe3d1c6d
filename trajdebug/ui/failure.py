"""The box in which a person says how a run failed."""

import streamlit as st

from trajdebug.batch import set_failure
from trajdebug.diagnosis.wording import finding
from trajdebug.ingest import decode_text
from trajdebug.store import endings
from trajdebug.ui.guard import guarded
from trajdebug.ui.selection import Selection, get_store
from trajdebug.ui.text import notice, show_text


def say_how_it_failed(selection: Selection) -> None:
    """The button stands out only where it is the way to an answer."""
    run = selection.run
    needed = run.outcome != "passed" and not run.failure and not finding(selection.diagnosis)
    if st.button("Say how it failed", type="primary" if needed else "secondary"):
        _box(run.id)


@st.dialog("Say how it failed", width="medium")
@guarded()
def _box(run_id: str) -> None:
    store = get_store()
    with store.transaction() as db:
        told = endings.read(db, run_id)
    before = told.said.failure if told and told.said else None
    show_text("Give either or both. The run is diagnosed again, and keeps your corrections.", "muted")
    if before:
        notice(f"This replaces what you said before: {before.summary}")
    with st.form("failure", border=False):
        expected = st.text_input("The right answer")
        words = st.text_area(
            "What went wrong", placeholder="Paste the failing tests' output, or say it in words"
        )
        report = st.file_uploader("Or a test report: pytest, JUnit XML, CTRF, go test, jest or cargo")
        with st.container(horizontal=True):
            save = st.form_submit_button("Diagnose again", type="primary")
            take_back = before and st.form_submit_button("Take it back")
    failure = decode_text(report.getvalue(), report.name) if report else words
    if take_back:
        set_failure(run_id, store=store)
        st.rerun()
    elif save and report and words.strip():
        notice("Give what went wrong as words or as a file, not both.", "warning")
    elif save and (expected + failure).strip():
        set_failure(run_id, store=store, expected=expected, failure=failure)
        st.rerun()
    elif save:
        notice("Give the right answer, or what went wrong.", "warning")
