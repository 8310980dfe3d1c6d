"""Who may use the app: on loopback anyone at this machine, elsewhere whoever has the password."""

import hmac
import os
import threading
import time

import streamlit as st

from trajdebug.hosting import PASSWORD_VARIABLE, is_loopback
from trajdebug.ui.text import empty_state, notice, page_title

_ADMITTED = "admitted"
# Guesses queue here, so opening more tabs does not make guessing faster.
_GUESSING = threading.Lock()
_SECONDS_A_GUESS = 1.0


def is_shared() -> bool:
    """Whether visitors may be at other machines. They must not name server paths or model endpoints."""
    return bool(os.environ.get(PASSWORD_VARIABLE)) or not is_loopback(st.get_option("server.address") or "")


def admit_visitor() -> bool:
    """Whether the page may be shown. If not, show the way in instead."""
    if not is_shared() or st.session_state.get(_ADMITTED):
        return True
    if password := os.environ.get(PASSWORD_VARIABLE):
        _ask_for(password)
    else:
        empty_state(
            "This server needs a password",
            f"It can be reached from other machines. Set {PASSWORD_VARIABLE} and start it again.",
        )
    return False


def _ask_for(password: str) -> None:
    with st.container(horizontal_alignment="center"), st.form("password", width=380):
        page_title("Sign in", "This server holds private logs.")
        given = st.text_input("Password", type="password", autocomplete="current-password")
        if not st.form_submit_button("Sign in", type="primary"):
            return
        with _GUESSING:
            correct = hmac.compare_digest(given.encode(), os.fsencode(password))
            if not correct:
                time.sleep(_SECONDS_A_GUESS)
        if correct:
            st.session_state[_ADMITTED] = True
            st.rerun()
        notice("That is not the password.", "error")
