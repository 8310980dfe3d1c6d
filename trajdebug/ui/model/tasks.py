"""Model jobs: offered with their cost, then run in the background, so that they outlive their page."""

import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from trajdebug.diagnosis.records import Spending
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.budget import describe
from trajdebug.ui.guard import explain, guarded
from trajdebug.ui.model.preferences import remember_route
from trajdebug.ui.text import literal, show_text

MASKING = "Keys and passwords are masked; names and other personal data are not."

_REFRESH_SECONDS = 0.5


class Background:
    """``work`` runs in a thread of its own, so it must not touch Streamlit."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.result: Any = None
        self.error = ""
        self.finished = False
        threading.Thread(target=self._work, args=(work,), daemon=True).start()

    def _work(self, work: Callable[[], object]) -> None:
        try:
            self.result = work()
        except Exception as error:
            self.error = explain(error)
        finally:
            self.finished = True


class Task(Background):
    def __init__(self, job: ModelJob, work: Callable[[], object]) -> None:
        self.job = job
        super().__init__(work)


def offer_to_send(
    job: ModelJob,
    what: str,
    estimate: Spending,
    label: str,
    *,
    busy: bool = False,
    route: ModelSettings | None = None,
) -> bool:
    """Say what would be sent where and at what cost, and return whether the user has just agreed.

    ``route`` is the choice to remember, where the job has settings that are meant for it alone.
    """
    show_text(f"This sends {what} to {job.settings.title}, through {job.facts.destination}. {MASKING}")
    if estimate.requests:
        show_text(f"Estimate: {describe(estimate)}. Hidden reasoning and retries come on top.", "strong")
    else:
        show_text("There is nothing new to ask, so this costs nothing.", "strong")
    agreed = st.button(literal(label), type="primary", disabled=busy) and not busy
    if agreed:
        remember_route(route or job.settings)
    return agreed


@st.cache_resource(show_spinner=False)
def tasks() -> dict[str, Task]:
    """The latest task of each subject. A diagnosis goes by its run's id."""
    return {}


@st.fragment(run_every=_REFRESH_SECONDS)
@guarded()
def follow(task: Task) -> None:
    """What a task is waiting for, and a way to stop it. The page is run again when it ends."""
    if task.finished:
        st.rerun()
    progress = task.job.progress
    asked, answered = len(progress.asked), len(progress.answered)
    bar, button = st.columns([6, 1], vertical_alignment="center")
    # A round's size is known only when it starts, so the bar leaves room for one more question.
    bar.progress(
        answered / (asked + 1),
        literal(f"Asking {task.job.settings.title}: {answered:,} answered, {asked - answered:,} waiting"),
    )
    button.button("Cancel", key=f"cancel-task-{id(task)}", on_click=task.job.cancel, width="stretch")
    show_text(progress.status() or "Preparing the question…", "muted")
