"""Having a model merge and word the lessons."""

from functools import partial

import streamlit as st

from trajdebug import ui
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.budget import describe
from trajdebug.memory.library import Memory
from trajdebug.memory.refining import Refined, estimate, refine
from trajdebug.text import count
from trajdebug.ui.model.routes import choose_route
from trajdebug.ui.model.tasks import Task, follow, offer_to_send


@st.dialog("Merge and word with a model", width="medium")
@ui.guarded()
def confirm_refining(memory: Memory, key: str) -> None:
    """Once the user agrees, the task is kept in the session under ``key``."""
    route = choose_route()
    if not isinstance(route, ModelSettings):
        return
    job = ModelJob(route)
    with st.spinner("Working out the estimate…"):
        spending = estimate(memory, job)
    ui.show_text("Lessons that you have worded or decided on are left alone.", "muted")
    if offer_to_send(job, "the best lessons and excerpts of their runs", spending, "Send"):
        st.session_state[key] = Task(job, partial(refine, Memory(memory.store), job))
        st.rerun()


def show_refining(key: str) -> None:
    task: Task = st.session_state[key]
    if not task.finished:
        follow(task)
        return
    del st.session_state[key]
    if task.error:
        ui.notice(f"The lessons are as they were: {task.error}", "error")
    else:
        refined: Refined = task.result
        ui.notice(
            f"Worded {count(len(refined.worded), 'lesson')}. Used: {describe(task.job.spent)}.", "success"
        )
        for reason in refined.left:
            ui.show_text(f"Left as it was: {reason}", "muted")
