"""Starting a model diagnosis from a run's page, and following it."""

from functools import partial

import streamlit as st

from trajdebug.batch.cases import stored_passing
from trajdebug.config import load_config
from trajdebug.ingest import Run
from trajdebug.llm import ModelJob
from trajdebug.llm.budget import describe
from trajdebug.store import Store
from trajdebug.text import count
from trajdebug.ui.guard import guarded
from trajdebug.ui.model.paste import paste_panel
from trajdebug.ui.model.routes import choose_route
from trajdebug.ui.model.tasks import Task, follow, offer_to_send, tasks
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import notice, show_left_notice


def diagnose_with_model(run: Run) -> None:
    """A button that first shows what would be sent where, and sends only once the user agrees."""
    if st.button("Diagnose with a model…", disabled=_is_running(run)):
        _confirm(run)


def show_progress(run: Run) -> None:
    """The run's model diagnosis while it is under way, and once how it ended. Otherwise nothing."""
    show_left_notice(run.id)
    task = tasks().get(run.id)
    if task is None:
        return
    if not task.finished:
        follow(task)
        return
    used = f"Used: {describe(task.job.spent)}."
    if not task.error:
        _forget(run)
        notice(f"{task.job.settings.title} has diagnosed this run. {used}", "success")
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


@st.dialog("Diagnose with a model", width="medium")
@guarded()
def _confirm(run: Run) -> None:
    ask_for_diagnosis(run)


def ask_for_diagnosis(run: Run) -> None:
    """The choice of who answers, what they would be sent, and the button that sends it."""
    route = choose_route(paste=True)
    if route is None:
        return
    expected = st.text_area(
        "What should have happened? (optional)",
        placeholder="The right answer, or the failing test's output",
        height=68,
        key=f"expected-{run.id}",
    )
    if route == "paste":
        paste_panel(run, expected)
        return
    store = get_store()
    with st.spinner("Working out the estimate…"):
        job = ModelJob(route, store=store, config=load_config())
        estimate = job.estimate(run, expected=expected, passing=stored_passing(store, run))
    what = f"the task, {count(len(run.steps), 'step')}, and any failure report and passing run"
    label = f"Ask {route.title}" if route.command else f"Send to {estimate.destination}"
    if offer_to_send(job, what, estimate.spending, label, busy=_is_running(run)):
        tasks()[run.id] = Task(job, partial(_diagnose, job, run, expected, store))
        st.rerun()


def _diagnose(job: ModelJob, run: Run, expected: str, store: Store) -> None:
    (result,) = job.diagnose([run], expected=expected, passing=partial(stored_passing, store))
    if not store.diagnoses(run.id):
        # The run was deleted meanwhile, so the replies that came after that go too.
        store.delete(run.id)
    elif result.error:
        raise result.error
    elif result.diagnosis:
        store.save_diagnosis(result.diagnosis)
