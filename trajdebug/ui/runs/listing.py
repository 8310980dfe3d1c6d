"""The stored runs: search, filters, a page of rows, and what can be done to the ticked ones."""

from functools import partial
from pathlib import PureWindowsPath
from typing import Literal

import streamlit as st

from trajdebug.diagnosis.wording import FAILURE_TITLES
from trajdebug.evaluation.corrections import labelled_archive
from trajdebug.store import RunFilter, Store
from trajdebug.store.listing import failure_kinds
from trajdebug.text import count
from trajdebug.ui.filters import filter_runs
from trajdebug.ui.guard import guarded
from trajdebug.ui.links import open_page
from trajdebug.ui.text import empty_state, notice, show_text
from trajdebug.viewer import assets

_RUNS_A_PAGE = 50
_MENUS: tuple[Literal["outcome", "format", "tag"], ...] = ("outcome", "format", "tag")
# The table forgets its ticks when it gets a new key.
_CHANGES = "run-list-changes"


def list_runs(store: Store) -> None:
    with store.transaction() as db:
        failures = failure_kinds(db)
    with st.container(horizontal=True):
        where = filter_runs("runs", **{field: store.counts(field) for field in _MENUS}, failure=failures)
    run_ids = store.run_ids(where)
    if not run_ids:
        empty_state("No run matches", "Search looks at every word of every step. Try fewer words or filters.")
        return
    bar, table, pager = (
        st.container(horizontal=True, vertical_alignment="center"),
        st.container(),
        st.container(),
    )
    pages = -(-len(run_ids) // _RUNS_A_PAGE)
    page = pager.pagination(pages, key=f"page-{where}-{pages}") if pages > 1 else 1
    with table:
        ticked = _table(store, run_ids[(page - 1) * _RUNS_A_PAGE : page * _RUNS_A_PAGE], f"{where}-{page}")
    with bar:
        _actions(store, run_ids, ticked)


def _table(store: Store, run_ids: list[str], key: str) -> list[str]:
    """Show the rows, and return the ids of the ticked ones."""
    rows = [
        row.model_dump()
        | {
            "file": PureWindowsPath(row.file).name,
            "failure_title": row.failure and FAILURE_TITLES[row.failure],
        }
        for row in store.runs(RunFilter(ids=run_ids))
    ]
    table = st.components.v2.component("trajdebug_runs", js=assets.script("run-list.js"), css=assets.styles())
    result = table(
        data=rows,
        key=f"runs-{hash(key)}-{st.session_state.get(_CHANGES, 0)}",
        on_ticked_change=lambda: None,
        on_opened_change=lambda: None,
    )
    if result.opened:
        open_page("timeline", result.opened)
    return [run_id for run_id in run_ids if run_id in (result.ticked or [])]


def _actions(store: Store, matching: list[str], ticked: list[str]) -> None:
    show_text(count(len(matching), "run") + (f", {len(ticked)} ticked" if ticked else ""), "muted")
    if st.button("Tag…", disabled=not ticked):
        _tag(store, ticked, matching)
    if st.button("Delete…", disabled=not ticked):
        _delete(store, ticked, matching)
    if corrected := store.corrected_ids():
        st.download_button(
            f"Export {count(len(corrected), 'correction')}",
            partial(labelled_archive, store),
            file_name="corrections.zip",
            mime="application/zip",
            help="The corrected runs, unmasked, as a zipped folder for `trajdebug eval`.",
            on_click="ignore",
        )


def _scope(ticked: list[str], matching: list[str]) -> list[str]:
    """Ticks reach only one page, so offer all that the search found."""
    if len(matching) > _RUNS_A_PAGE and st.checkbox(
        f"All {len(matching):,} listed runs, not just the ticked"
    ):
        return matching
    return ticked


def _done() -> None:
    st.session_state[_CHANGES] = st.session_state.get(_CHANGES, 0) + 1
    st.rerun()


@st.dialog("Tag runs")
@guarded()
def _tag(store: Store, ticked: list[str], matching: list[str]) -> None:
    run_ids = _scope(ticked, matching)
    with st.form("tag", border=False):
        tag = st.text_input("Tag", placeholder="such as: nightly")
        with st.container(horizontal=True):
            add = st.form_submit_button(f"Add to {count(len(run_ids), 'run')}", type="primary")
            remove = st.form_submit_button("Remove")
    if (add or remove) and not tag.strip():
        notice("Type a name for the tag.", "warning")
    elif add or remove:
        (store.tag if add else store.untag)(run_ids, [tag])
        _done()


@st.dialog("Delete runs")
@guarded()
def _delete(store: Store, ticked: list[str], matching: list[str]) -> None:
    show_text(
        "Their text, diagnoses, corrections and lessons go too, for good. Your own log files are not touched."
    )
    run_ids = _scope(ticked, matching)
    if st.button(f"Delete {count(len(run_ids), 'run')}", type="primary"):
        store.delete(*run_ids)
        _done()
