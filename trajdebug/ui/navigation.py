"""The frame around every page: the password, the menu, the style and the guard."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from trajdebug.ui.access import admit_visitor
from trajdebug.ui.guard import guarded
from trajdebug.ui.links import PAGES_KEY

_HERE = Path(__file__).parent


def navigate(titles: dict[str, str], under_more: Sequence[str] = ()) -> None:
    """Show the menu and the page that the URL names. The first page is the home page."""
    st.set_page_config(page_title="trajdebug", page_icon=_HERE / "icon.svg", layout="wide")
    home = next(iter(titles))
    pages = {
        name: st.Page(partial(_render, name), title=title, url_path=name, default=name == home)
        for name, title in titles.items()
    }
    st.session_state[PAGES_KEY] = pages
    menu = {
        "": [page for name, page in pages.items() if name not in under_more],
        "More": [pages[name] for name in under_more],
    }
    page = st.navigation(menu, position="top")
    st.set_page_config(page_title=f"{page.title} · trajdebug")
    st.logo(_HERE / "icon.svg")
    st.html(_HERE / "pages.css")
    with guarded():
        if admit_visitor():
            page.run()


def _render(name: str) -> None:
    import_module(f"pages.{name}").render()
