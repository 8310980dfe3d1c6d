"""Choosing the passing runs, and saying how far the run is from them."""

from pathlib import PurePath

import streamlit as st

from trajdebug import ui
from trajdebug.compare import CAVEAT, Comparison, compare_runs
from trajdebug.compare.references import passing_runs
from trajdebug.config import load_config
from trajdebug.ingest import Run
from trajdebug.store import RunFilter

_MOST_LISTED = 200
_LAST = "last-comparison"


def choose_references(run: Run) -> list[str]:
    """The ids of the runs to compare with. Passing runs of the same task are chosen to begin with."""
    store = ui.get_store()
    offers = passing_runs(run, store)
    labels = {
        offer.run.id: f"{'Same task' if offer.same_task else 'Similar task'} · {ui.run_label(offer.run)}"
        for offer in offers
    }
    for outcome, title in (("passed", "Passed"), ("unknown", "Outcome unknown")):
        for row in store.runs(RunFilter(outcome=outcome), limit=_MOST_LISTED):
            labels.setdefault(row.run, f"{title} · {ui.run_label(row)}")
    labels.pop(run.id, None)
    return st.multiselect(
        "Passing runs",
        labels,
        default=[offer.run.id for offer in offers if offer.same_task or not offers[0].same_task],
        format_func=labels.__getitem__,
        placeholder="Choose runs that you know to be good",
        key=f"references-{run.id}",
    )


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
        ui.show_text(
            f"From {PurePath(comparison.against[0].file).name}, on a scale from 0 to 1. {CAVEAT}", "muted"
        )
