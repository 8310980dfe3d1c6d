"""The run and the step that a page is about."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from typing import NoReturn

import streamlit as st

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.wording import finding, grounds_of
from trajdebug.ingest import Run
from trajdebug.store import RunFilter, Store, StoredRun
from trajdebug.text import one_line, terminal_safe
from trajdebug.ui.links import page_link
from trajdebug.ui.text import empty_state, page_title, show_sentence

# The menu's links drop the query, so the session remembers the run from page to page.
_REMEMBERED = "current-run"
_PICKER = "run-picker"
_RUNS_IN_PICKER = 200


@dataclass(frozen=True)
class Selection:
    run: Run
    diagnosis: Diagnosis
    """The one to act on, with the user's correction applied."""
    step: int | None
    """The step that the URL names, if the run has it. 0 is the task."""


def get_store() -> Store:
    return Store()


def current_run_id() -> str | None:
    """The run in the URL, else the one that was open last. It may have been deleted since."""
    return st.query_params.get("run") or st.session_state.get(_REMEMBERED)


def run_name(task_id: str | None, file: str) -> str:
    """What tells a run from the others of its job."""
    return f"Task {task_id}" if (task_id or "").isdecimal() else task_id or PurePath(file).name


def run_label(run: StoredRun | Run) -> str:
    return terminal_safe(f"{run_name(run.task_id, run.file)} · {one_line(run.task, 120) or 'no task'}")


def select_run(title: str, purpose: str = "") -> Selection:
    """Show a page's heading with the run picker, and return the current run.

    When there is none, say why and end the page.
    """
    heading, picker = st.columns([3, 2], vertical_alignment="center")
    with heading:
        page_title(title, purpose)
    selection = current_selection()
    with picker:
        run_picker(selection.run)
    return selection


def name_other_answers(selection: Selection) -> None:
    """For a page that goes by the answer that stands: say so where another engine blames another step."""
    store, standing = get_store(), finding(selection.diagnosis)
    for other in store.diagnoses(selection.run.id):
        blamed = other.engine != selection.diagnosis.engine and finding(store.corrected(other))
        if blamed and not (standing and standing.step == blamed.step):
            show_sentence(
                f"This page goes by the answer of the {selection.diagnosis.engine}. "
                f"That of the {other.engine} is step {blamed.step} ({grounds_of(blamed)}): "
                f"{one_line(blamed.summary, 200)}",
                "muted",
            )


def current_selection() -> Selection:
    """The current run, else the newest. When there is none, say why and end the page."""
    store = get_store()
    if not store.run_ids(RunFilter(ids=[st.session_state.get(_REMEMBERED, "")])):
        st.session_state.pop(_REMEMBERED, None)  # it was deleted
    run_id = current_run_id() or next(iter(store.run_ids()), None)
    if run_id is None:
        _stop("No runs yet", "Upload a log or open a sample, and its diagnosis appears here.")
    if not store.run_ids(RunFilter(ids=[run_id])):
        _stop(
            "This run is not here",
            "It was deleted, perhaps in another tab, or the link is from another store.",
        )
    run = store.run(run_id)
    st.session_state[_REMEMBERED] = run.id
    if st.query_params.get("run") != run.id:
        st.query_params["run"] = run.id
    return Selection(run, store.diagnosis(run.id), _step_in_url(run))


def run_picker(current: Run) -> None:
    """A menu of the newest runs. The Runs page finds the others."""
    labels = {row.run: run_label(row) for row in get_store().runs(limit=_RUNS_IN_PICKER)}
    labels.setdefault(current.id, run_label(current))
    # Streamlit tells options apart by their labels, and two tries at one task often share theirs.
    uses = Counter(labels.values())
    st.session_state[_PICKER] = current.id
    st.selectbox(
        "Run",
        labels,
        format_func=lambda run_id: (
            labels[run_id]
            if uses[labels[run_id]] == 1
            else labels[run_id].replace(" · ", f" ({run_id}) · ", 1)
        ),
        key=_PICKER,
        on_change=_switch,
        label_visibility="collapsed",
    )


def _switch() -> None:
    st.query_params.from_dict({"run": st.session_state[_PICKER]})


def _step_in_url(run: Run) -> int | None:
    given = st.query_params.get("step", "")
    return int(given) if given.isdecimal() and len(given) < 10 and int(given) <= len(run.steps) else None


def _stop(title: str, explanation: str) -> NoReturn:
    empty_state(title, explanation)
    with st.container(horizontal_alignment="center"):
        page_link("runs", "Go to Runs →")
    st.stop()
