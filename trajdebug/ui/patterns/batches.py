"""Two tagged batches side by side."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from trajdebug import ui
from trajdebug.patterns.changes import CHANCE_LEVEL
from trajdebug.patterns.tables import Patterns
from trajdebug.store import RunFilter, Store
from trajdebug.text import count
from trajdebug.ui.patterns.parts import show_downloads

_SHOWN = 10


def show_batches(store: Store, where: RunFilter) -> None:
    tags = store.tags()
    if len(tags) < 2:
        ui.empty_state(
            "A batch is the runs that share a tag, and there are not two yet",
            "Tag runs on the Runs page, or as you store them: trajdebug analyze runs/ --tag before",
        )
        return
    batches = []
    for index, (label, column) in enumerate(zip(("Before", "After"), st.columns(2), strict=True)):
        with column.container(border=True):
            tag = st.selectbox(label, tags, index=len(tags) - 2 + index)
            batches.append(Patterns(store, where.with_tag(tag)))
            ui.show_text(batches[-1].headline(), "muted")
    before, after = batches
    if before.runs.empty or after.runs.empty:
        ui.notice("One of the batches has no run that matches the filters.")
        return
    _show_changes(before.compare(after, top=_SHOWN))
    _show_tasks(before.compare_tasks(after), before.pairing(after))
    show_downloads(
        {
            "Changed mistakes": partial(before.compare, after, top=None),
            "Changed tasks": partial(before.compare_tasks, after),
        }
    )


def _show_changes(changes: pd.DataFrame) -> None:
    gain = changes["share_before"] - changes["share_after"]
    sides = {"Gone or rarer": changes[gain > 0], "New or commoner": changes[gain < 0]}
    for (title, rows), column in zip(sides.items(), st.columns(2), strict=True):
        with column:
            st.subheader(title)
            for row in rows.to_dict("records"):
                _show_change(row)
            if rows.empty:
                ui.show_text(f"None among the {_SHOWN} largest changes.", "muted")


def _show_change(row: dict[Hashable, Any]) -> None:
    before, after = (
        f"{row[f'share_{side}']:.0%} ({count(row[f'runs_{side}'], 'run')})" for side in ("before", "after")
    )
    doubt = "" if row["p_value"] < CHANCE_LEVEL else ", which may be chance"
    with st.container(border=True, gap="xsmall"):
        ui.show_text(f"{row['change'].capitalize()}: from {before} to {after}{doubt}", "strong")
        ui.show_sentence(row["what_went_wrong"])
        ui.page_link("timeline", "An example →", row["examples"][0])


def _show_tasks(tasks: pd.DataFrame, pairing: str) -> None:
    st.subheader("Tasks that pass more or less often")
    ui.show_text(f"{pairing} None changed." if tasks.empty else pairing, "muted")
    if len(tasks):
        st.dataframe(tasks.rename(columns=lambda name: name.replace("_", " ").capitalize()), hide_index=True)
