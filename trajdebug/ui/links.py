"""Links between pages. A page is named as in ``app.py``; the run and the step travel in the URL."""

from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st

from trajdebug.ui.text import literal

PAGES_KEY = "pages"


def _query(run_id: str | None, step: int | None) -> dict[str, str]:
    return {name: str(value) for name, value in (("run", run_id), ("step", step)) if value is not None}


def page_link(page: str, label: str, run_id: str | None = None, step: int | None = None) -> None:
    st.page_link(st.session_state[PAGES_KEY][page], label=literal(label), query_params=_query(run_id, step))


def step_link(run_id: str, step: int, label: str = "") -> None:
    """A link that opens a step on the Timeline page."""
    page_link("timeline", label or f"Step {step} →", run_id, step)


def step_url(run_id: str, step: int | None = None) -> str:
    """The same as a relative URL, for a table's link column."""
    return f"timeline?{urlencode(_query(run_id, step))}"


def link_column(*, by_step: bool = False) -> Any:
    """A table's column of ``step_url``s, which read "Open" or as their step."""
    label, words = ("Step", r"step=(\d+)") if by_step else ("", "Open")
    return st.column_config.LinkColumn(label, display_text=words, width=60, pinned=True)


def open_page(page: str, run_id: str | None = None, step: int | None = None) -> NoReturn:
    st.switch_page(st.session_state[PAGES_KEY][page], query_params=_query(run_id, step))
