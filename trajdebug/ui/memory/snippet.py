"""The current run's own snippet."""

import streamlit as st

from trajdebug import ui
from trajdebug.memory.export import to_markdown
from trajdebug.memory.library import Memory
from trajdebug.memory.records import STATUS_MEANINGS
from trajdebug.text import count
from trajdebug.ui.memory.cards import download_buttons, edit_button, show_lesson


def show_snippet(memory: Memory, selection: ui.Selection) -> None:
    run, critical = selection.run, selection.diagnosis.critical
    snippet = memory.snippet(run.id)
    if snippet is None or critical is None:
        why = "This run passed" if run.outcome == "passed" else "No step of this run is blamed"
        ui.notice(f"{why}, so it has no snippet.")
        return
    unproven = snippet.status == "unproven"
    if unproven:
        doubt = "no other session has this" if snippet.times else f"step {critical.step} is only a suspect"
        ui.notice(
            f"Unproven: {doubt}, so this is a draft. You can edit and "
            "download it now. It is recalled and exported with the lessons once you approve it.",
            "warning",
        )
    elif snippet.status != "supported":
        ui.notice(f"This run's lesson is {snippet.status}: {STATUS_MEANINGS[snippet.status]}.")
    lesson = memory.lesson_for_run(run.id)
    others = len(set(lesson.runs) - {run.id}) if lesson else 0
    st.subheader("This run's lesson" + (f", shared with {count(others, 'other run')}" if others else ""))
    show_lesson(snippet.model_copy(update={"runs": []}))
    with st.container(horizontal=True, vertical_alignment="center"):
        download_buttons(lambda _: [snippet], f"snippet-{run.id}", ["markdown", "jsonl"])
        with st.popover("Copy"):
            st.code(to_markdown([snippet]), language=None, wrap_lines=True, width=640)
        edit_button(memory, snippet, "edit-snippet")
        if unproven:
            st.button("Approve as a lesson", on_click=ui.guarded()(memory.approve), args=(snippet.id,))
        ui.step_link(run.id, critical.step, f"Open step {critical.step} →")
