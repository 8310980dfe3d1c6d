"""Choosing who answers: a client found on this machine, a chat window, an API, or any command."""

from typing import Literal

import streamlit as st

from trajdebug.llm import ModelSettings
from trajdebug.llm.presets import PRESETS, installed
from trajdebug.llm.settings import SMALLEST_WINDOW
from trajdebug.ui.access import is_shared
from trajdebug.ui.guard import guarded
from trajdebug.ui.model.form import seeded, settings_form
from trajdebug.ui.model.preferences import API, OWN_COMMAND, api_settings, saved_routes
from trajdebug.ui.text import notice, show_text

_TITLES = {"paste": "Copy and paste", API: "API key or server", OWN_COMMAND: "A command"}
_TITLES |= {name: preset.title for name, preset in PRESETS.items()}


def choose_route(*, paste: bool = False) -> ModelSettings | Literal["paste"] | None:
    """The chooser for any feature that asks a model, once on a page. None until the choice is complete.

    It starts nothing. ``offer_to_send`` comes next.
    """
    local = not is_shared()
    routes = [*(installed() if local else []), *["paste"] * paste, API, *[OWN_COMMAND] * local]
    saved = saved_routes()
    route = st.segmented_control(
        "Who answers",
        routes,
        default=saved.last if saved.last in routes else routes[0],
        format_func=_TITLES.__getitem__,
        required=True,
        key="model-route",
    )
    if route == "paste":
        return "paste"
    with guarded():
        return _api() if route == API else _command(route, saved.commands.get(route))
    return None


def _api() -> ModelSettings | None:
    saved = None
    with guarded():
        saved = api_settings()
    # The state is read once, so that the form does not fold away under the user who has just saved it.
    unset = st.session_state.setdefault("model-was-unset", saved is None)
    with st.expander("Model, key and limits", expanded=unset or saved is None):
        return settings_form(saved)


def _command(route: str, saved: ModelSettings | None) -> ModelSettings | None:
    preset = PRESETS.get(route)
    usual = ModelSettings("unnamed")
    if preset:
        show_text(f"{preset.title} is installed here. It answers as you have set it up, so no key is needed.")
        if preset.caution:
            notice(preset.caution, "warning")
    start = preset.line() if preset else ""
    complete = bool(saved or (preset and preset.model_flag))
    with st.expander("Command and limits", expanded=not complete):
        line = st.text_input(
            "Command",
            key=seeded(f"model-command-{route}", saved.command if saved else start),
            help="It gets the prompt on stdin and prints the reply. It starts in an empty folder, with no "
            "shell. The command is saved to disk, so keep keys out of it.",
        ).strip()
        left, right = st.columns(2)
        window = left.number_input(
            "Context window, tokens",
            SMALLEST_WINDOW,
            value=None,
            placeholder="the usual",
            key=seeded(f"model-window-{route}", (saved or usual).context_window),
        )
        timeout = right.number_input(
            "Seconds to wait for a reply", 1, key=seeded(f"model-wait-{route}", int((saved or usual).timeout))
        )
    if preset and not preset.model_flag and line in (start, ""):
        show_text(f"Add the name of a model to the command, as in “{preset.line('qwen3')}”.", "muted")
        return None
    return (
        ModelSettings(command=line or start, context_window=window, timeout=timeout)
        if line or start
        else None
    )
