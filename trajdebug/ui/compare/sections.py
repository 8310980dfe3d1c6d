"""Choosing the passing runs, and saying how far the run is from them."""

from pathlib import PurePath

import streamlit as st

from trajdebug import ui
from trajdebug.compare import CAVEAT, Comparison, compare_runs
from trajdebug.compare.references import passing_runs
from trajdebug.config import load_config
from trajdebug.ingest import Run
from trajdebug.store import RunFilter, StoredRun

_MOST_LISTED = 200
_SAME = "Same task"
_LAST = "last-comparison"


def choose_references(run: Run) -> list[str]:
    """The ids of the runs to compare with. Passing runs of the same task are chosen to begin with."""
    store, key = ui.get_store(), f"references-{run.id}"
    offers = passing_runs(run, store)
    same = [offer.run.id for offer in offers if offer.same_task]
    chosen = st.session_state.get(key, same or [offer.run.id for offer in offers if offer.same_things])
    chooser, finder = st.columns([3, 1])
    search = finder.text_input("Find any stored run", placeholder="An id, a file name or words of the log")
    # The menu holds the newest passing runs, or whatever the search finds.
    where = RunFilter(search=search) if search.strip() else RunFilter(outcome="passed")
    kinds = {offer.run.id: _SAME if offer.same_task else "Similar task" for offer in offers}
    rows = [*store.runs(RunFilter(ids=[*chosen, *kinds])), *store.runs(where, limit=_MOST_LISTED)]
    if not search.strip():
        rows += store.runs(RunFilter(outcome="unknown"), limit=_MOST_LISTED)
    labels = {row.run: _label(row, kinds.get(row.run)) for row in rows if row.run != run.id}
    st.session_state[key] = [run_id for run_id in chosen if run_id in labels]
    return chooser.multiselect(
        "Passing runs",
        labels,
        format_func=labels.__getitem__,
        placeholder="Choose runs that you know to be good",
        key=key,
        wrap=True,
    )


def _label(row: StoredRun, kind: str | None) -> str:
    """The id comes early, since tries at one task often share their file and their words."""
    if kind == _SAME:
        return f"{kind} · {row.run}"
    kind = kind or ("Outcome unknown" if row.outcome == "unknown" else row.outcome.title())
    return f"{kind} · {row.run} · {ui.run_label(row)}"


def compare(run: Run, reference_ids: list[str]) -> Comparison:
    """The session keeps the last comparison, so that a click does not compute it again."""
    config = load_config()
    question = (run.id, sorted(reference_ids), config)
    if st.session_state.get(_LAST, [None])[0] != question:
        with st.spinner("Comparing"):
            references = [ui.get_store().run(run_id) for run_id in reference_ids]
            st.session_state[_LAST] = question, compare_runs(run, references, config=config)
    comparison: Comparison = st.session_state[_LAST][1]
    return comparison


def show_verdict(comparison: Comparison) -> None:
    divergence, distance = st.columns([3, 2], gap="large")
    with divergence:
        if found := comparison.divergence:
            st.subheader(f"The runs part at step {found.step}")
            ui.show_text(found.summary)
            ui.step_link(comparison.run, found.step, f"Read step {found.step} →")
        else:
            st.subheader("No difference that matters")
            ui.show_text("The runs make the same changes. If this one failed, look at what the agent said.")
    with distance:
        st.subheader(f"Distance {comparison.distance:.3f}")
        nearest = comparison.against[0]
        source = f"{PurePath(nearest.file).name} ({nearest.run})"
        ui.show_text(f"From {source}, on a scale from 0 to 1. {CAVEAT}", "muted")
    for warning in comparison.warnings:
        ui.show_text(warning, "muted")
