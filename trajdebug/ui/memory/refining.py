"""Having a model merge and word the lessons."""

import streamlit as st

from trajdebug import ui
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.budget import describe
from trajdebug.memory.library import Memory
from trajdebug.memory.refining import Refined, estimate, refine
from trajdebug.text import count
from trajdebug.ui.model.preferences import remember_route
from trajdebug.ui.model.routes import choose_route
from trajdebug.ui.model.tasks import Task, follow


@st.dialog("Merge and word with a model", width="medium")
@ui.guarded()
def confirm_refining(memory: Memory, key: str) -> None:
    """Once the user agrees, the task and its results are kept in the session under ``key``."""
    route = choose_route()
    if not isinstance(route, ModelSettings):
        return
    job = ModelJob(route)
    with st.spinner("Working out the estimate…"):
        ui.show_text(f"Estimate: {describe(estimate(memory, job))}.", "strong")
    ui.show_text(
        f"This sends the best lessons and excerpts of their runs to {job.facts.destination}, with keys and "
        "passwords masked. Lessons that you have worded or decided on are left alone."
    )
    if st.button("Send", type="primary"):
        remember_route(route)
        results: list[Refined] = []
        st.session_state[key] = Task(job, lambda: results.append(refine(Memory(memory.store), job))), results
        st.rerun()


def show_refining(key: str) -> None:
    task, results = st.session_state[key]
    if not task.finished:
        follow(task)
        return
    del st.session_state[key]
    if task.error:
        ui.notice(f"The lessons are as they were: {task.error}", "error")
    for refined in results:
        ui.notice(
            f"Worded {count(len(refined.worded), 'lesson')}. Used: {describe(task.job.spent)}.", "success"
        )
        for reason in refined.left:
            ui.show_text(f"Left as it was: {reason}", "muted")
