"""The search box and the menus that narrow down the stored runs."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from trajdebug.diagnosis.wording import FAILURE_TITLES
from trajdebug.store import RunFilter
from trajdebug.text import terminal_safe


def filter_runs(page: str, **menus: Collection[str]) -> RunFilter:
    """A menu for each field that has options. All keep their values while another page is open."""
    search = st.text_input(
        "Search",
        placeholder="Search the text and tags",
        type="search",
        key=f"filter-search-{page}",
        persist_state="session",
        label_visibility="collapsed",
    )
    chosen: dict[str, Any] = {
        field: _menu(page, field, options) for field, options in menus.items() if options
    }
    tag = chosen.pop("tag", None)
    return RunFilter(search=search, tags=[tag] if tag else [], **chosen)


def _menu(page: str, field: str, options: Collection[str]) -> str | None:
    titles: dict[Any, str] = FAILURE_TITLES if field == "failure" else {}
    return st.selectbox(
        field.capitalize(),
        options,
        index=None,
        format_func=lambda option: titles.get(option) or terminal_safe(option),
        placeholder=f"Any {field}",
        key=f"filter-{field}-{page}",
        persist_state="session",
        label_visibility="collapsed",
        width=190 if field in ("failure", "model") else 140,
    )
