"""What both views of the Patterns page use."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from trajdebug.patterns.export import WRITERS

Tables = dict[str, Callable[[], pd.DataFrame]]


def share_column(label: str) -> Any:
    return st.column_config.ProgressColumn(label, format="percent", min_value=0, max_value=1, step=0.01)


def show_downloads(tables: Tables) -> None:
    """A table is built only once its button is pressed, as one with every lesson takes a while."""
    st.subheader("Export")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Table", tables, width=320)
        for ending, label in ((".csv", "Download CSV"), (".parquet", "Download Parquet")):
            st.download_button(
                label,
                partial(_file, tables[name], ending),
                file_name="-".join(name.lower().replace("'", "").split()) + ending,
                on_click="ignore",
            )


def _file(table: Callable[[], pd.DataFrame], ending: str) -> bytes:
    return WRITERS[ending](table())
