"""Model jobs that run in the server's background, so that they outlive the page that started them."""

import logging
import threading
from collections.abc import Callable

import streamlit as st

from trajdebug.ingest import Run, TrajdebugError
from trajdebug.llm import ModelJob
from trajdebug.ui.guard import guarded
from trajdebug.ui.text import NoticeKind, literal, notice, show_text

_REFRESH_SECONDS = 0.5

_log = logging.getLogger("trajdebug")


class Background:
    """``work`` runs in a thread of its own, so it must not touch Streamlit."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.error = ""
        self.finished = False
        threading.Thread(target=self._work, args=(work,), daemon=True).start()

    def _work(self, work: Callable[[], object]) -> None:
        try:
            work()
        except TrajdebugError as error:
            self.error = str(error)
        except Exception as error:
            _log.exception("A background job failed")
            self.error = f"something went wrong ({type(error).__name__}); the details are in the terminal"
        finally:
            self.finished = True


class Task(Background):
    def __init__(self, job: ModelJob, work: Callable[[], None]) -> None:
        self.job = job
        super().__init__(work)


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


def tell_later(run: Run, text: str, kind: NoticeKind) -> None:
    st.session_state[f"model-news-{run.id}"] = text, kind


def tell(run: Run) -> None:
    if news := st.session_state.pop(f"model-news-{run.id}", None):
        notice(*news)
