"""Starting a model diagnosis from a run's page, and following it."""

import streamlit as st

from trajdebug.config import load_config
from trajdebug.ingest import Run
from trajdebug.llm import Estimate, ModelJob
from trajdebug.llm.budget import describe
from trajdebug.text import count
from trajdebug.ui.guard import guarded
from trajdebug.ui.links import page_link
from trajdebug.ui.model.preferences import current_settings
from trajdebug.ui.model.tasks import Task, tasks
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import literal, notice, show_text

_REFRESH_SECONDS = 0.5


def diagnose_with_model(run: Run) -> None:
    """A button that first shows what would be sent where, and sends only once the user agrees."""
    if st.button("Diagnose with a model…", disabled=_is_running(run)):
        _confirm(run)


def show_progress(run: Run) -> None:
    """The run's model diagnosis while it is under way, and once how it ended. Otherwise nothing."""
    task = tasks().get(run.id)
    if task is None:
        return
    if not task.finished:
        _follow(task)
        return
    used = f"Used: {describe(task.job.spent)}."
    if not task.error:
        _forget(run)
        notice(f"{task.job.settings.model} has diagnosed this run. {used}", "success")
        return
    kept = "What this page shows is the earlier diagnosis. Replies so far are kept for the next try."
    if task.job.cancelled:
        notice(f"Cancelled. {kept} {used}")
    else:
        notice(f"The model could not diagnose this run: {task.error}. {kept} {used}", "error")
    st.button("Dismiss", key="dismiss-model-task", on_click=_forget, args=(run,))


def _forget(run: Run) -> None:
    tasks().pop(run.id, None)


def _is_running(run: Run) -> bool:
    task = tasks().get(run.id)
    return task is not None and not task.finished


@st.dialog("Diagnose with a model")
@guarded()
def _confirm(run: Run) -> None:
    settings = current_settings()
    if settings is None:
        show_text("A model can judge what rules cannot, such as a wrong choice that every tool accepted.")
        page_link("model", "Choose a model →", run.id)
        return
    expected = st.text_area(
        "What should have happened? (optional)", placeholder="The right answer, or the failing test's output"
    )
    with st.spinner("Working out the estimate…"):
        job = ModelJob(settings, store=get_store(), config=load_config())
        estimate = job.estimate(run, expected=expected)
    _show_estimate(run, estimate)
    if st.button(literal(f"Send to {estimate.destination}"), type="primary"):
        if not _is_running(run):
            tasks()[run.id] = Task(job, run, expected, get_store())
        st.rerun()
    page_link("model", "Model settings", run.id)


def _show_estimate(run: Run, estimate: Estimate) -> None:
    show_text(
        f"This sends the task, the instructions and {count(len(run.steps), 'step')} to {estimate.model} "
        f"at {estimate.destination}. Keys and passwords are masked; names and other personal data are not."
    )
    if estimate.spending.requests:
        show_text(f"Estimate: {describe(estimate.spending)}.", "strong")
        show_text(f"Profile: {estimate.profile}. Hidden reasoning and retries come on top.", "muted")
    else:
        show_text("There is nothing new to ask, so this costs nothing.", "strong")


@st.fragment(run_every=_REFRESH_SECONDS)
@guarded()
def _follow(task: Task) -> None:
    if task.finished:
        st.rerun()
    asked, answered = len(task.job.progress.asked), len(task.job.progress.answered)
    bar, button = st.columns([6, 1], vertical_alignment="center")
    # A round's size is known only when it starts, so the bar leaves room for one more question.
    bar.progress(
        answered / (asked + 1),
        literal(f"Asking {task.job.settings.model}: {answered:,} answered, {asked - answered:,} waiting"),
    )
    button.button("Cancel", key="cancel-model-task", on_click=task.job.cancel, width="stretch")
