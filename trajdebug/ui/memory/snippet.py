"""The current run's own snippet."""

from functools import partial

import streamlit as st

from trajdebug import ui
from trajdebug.memory.export import to_markdown
from trajdebug.memory.library import Memory
from trajdebug.ui.memory.cards import download_buttons, edit_button, show_lesson


def show_snippet(memory: Memory, selection: ui.Selection) -> None:
    run, critical = selection.run, selection.diagnosis.critical
    snippet = memory.snippet(run.id)
    if snippet is None or critical is None:
        why = "This run passed" if run.outcome == "passed" else "No step of this run is blamed"
        ui.notice(f"{why}, so it has no snippet.")
        return
    lesson = memory.lesson_for_run(run.id)
    unproven = snippet.status == "unproven" and lesson is not None and lesson.status == "unproven"
    if unproven:
        ui.notice(
            f"Unproven: step {critical.step} is a suspect, and no conflict was proved. You can download this "
            "snippet now. It becomes a lesson once you approve it, or the mistake recurs.",
            "warning",
        )
    show_lesson(snippet)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_buttons(lambda: [snippet], f"snippet-{run.id}", ["markdown", "jsonl"])
        with st.popover("Copy"):
            st.code(to_markdown([snippet]), language=None, wrap_lines=True, width=640)
        edit_button(snippet, partial(memory.edit_snippet, run.id), "edit-snippet")
        if unproven:
            st.button("Approve as a lesson", on_click=ui.guarded()(memory.approve), args=(snippet.id,))
        ui.step_link(run.id, critical.step, f"Open step {critical.step} →")
