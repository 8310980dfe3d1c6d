"""The settings form and its connection test."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from trajdebug.diagnosis.judge import PROFILES
from trajdebug.ingest import Record, TrajdebugError
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.settings import MOST_PASSES, SMALLEST_WINDOW
from trajdebug.ui.access import is_shared
from trajdebug.ui.guard import guarded
from trajdebug.ui.model.preferences import (
    current_settings,
    forget_settings,
    hold_key,
    save_settings,
    with_held_key,
)
from trajdebug.ui.text import notice

_TEST_TIMEOUT = 60


class Greeting(Record):
    ready: bool


def settings_form() -> None:
    """On a shared server the model and its caps are the owner's: a visitor may only bring a key."""
    saved, shared = None, is_shared()
    with guarded():
        saved = current_settings()
    with st.form("model-settings"):
        values = _connection(saved, locked=shared)
        if not shared:
            with st.expander("Method and limits"):
                shown = saved or ModelSettings("unnamed")
                values |= _method(shown) | _limits(shown)
        with st.container(horizontal=True):
            save = st.form_submit_button("Save", type="primary")
            test = st.form_submit_button("Test connection")
            forget = not shared and st.form_submit_button("Forget model and key", type="tertiary")
    with guarded():
        if forget:
            forget_settings()
            notice("No model is set now, and its key is forgotten.")
        elif save or test:
            settings = _with_visitors_key(saved, values["api_key"]) if shared else _settings(values)
            if test:
                _test(with_held_key(settings))
                return
            hold_key(settings)
            if not shared:
                save_settings(settings)
            notice("Saved. Nothing is sent until you ask for a run to be diagnosed.", "success")


def _connection(saved: ModelSettings | None, *, locked: bool) -> dict[str, Any]:
    name, address, key = st.columns(3)
    model = name.text_input(
        "Model",
        saved.model if saved else "",
        placeholder="set by the server's owner" if locked else "provider/name",
        help="A litellm name, such as `anthropic/claude-sonnet-4-5`, `openai/gpt-5` or `ollama_chat/qwen3`.",
        disabled=locked,
    )
    api_base = address.text_input(
        "API base",
        (saved and saved.api_base) or "",
        placeholder="set by the server's owner" if locked else "only for your own server",
        help="For vLLM, llama.cpp or a proxy, such as `http://localhost:8080/v1`.",
        disabled=locked,
    )
    api_key = key.text_input(
        "API key",
        type="password",
        autocomplete="off",
        placeholder="held in memory" if saved and saved.api_key else "empty: from the environment",
        help="Held in memory until the app stops, and never written to disk.",
    )
    return {"model": model.strip(), "api_base": api_base.strip() or None, "api_key": api_key.strip() or None}


def _with_visitors_key(saved: ModelSettings | None, key: str | None) -> ModelSettings:
    if saved is None:
        raise TrajdebugError(
            "This server has no model. Its owner can name one in model.json, in the data folder."
        )
    return replace(saved, api_key=key)


def _method(shown: ModelSettings) -> dict[str, Any]:
    left, right = st.columns([2, 1])
    profile = left.radio(
        "Profile", PROFILES, list(PROFILES).index(shown.profile), captions=[*PROFILES.values()]
    )
    passes = right.number_input(
        "First readings",
        1,
        MOST_PASSES,
        shown.passes,
        help="For the default profile. Each reads the whole run.",
    )
    window = right.number_input(
        "Context window, tokens",
        SMALLEST_WINDOW,
        value=shown.context_window,
        step=1024,
        placeholder="looked up",
    )
    return {"profile": profile, "passes": passes if profile == "default" else 1, "context_window": window}


def _limits(shown: ModelSettings) -> dict[str, Any]:
    caps, prices, pace = st.columns(3)
    sent, received = shown.price or (None, None)
    return {
        "max_cost": caps.number_input(
            "Dollars a run, at most", 0.0, value=shown.max_cost, placeholder="no cap"
        ),
        "max_tokens": caps.number_input(
            "Tokens a run, at most", 0, value=shown.max_tokens, placeholder="no cap"
        ),
        "price": (
            prices.number_input("Dollars a million tokens in", 0.0, value=sent, placeholder="looked up"),
            prices.number_input("Dollars a million tokens out", 0.0, value=received, placeholder="looked up"),
        ),
        "concurrency": pace.number_input("Requests at a time", 1, value=shown.concurrency),
        "timeout": pace.number_input("Seconds to wait for a reply", 1, value=max(1, int(shown.timeout))),
    }


def _settings(values: dict[str, Any]) -> ModelSettings:
    if values["price"].count(None) == 1:
        raise TrajdebugError("Give both prices, or neither.")
    if "@" in (values["api_base"] or ""):
        raise TrajdebugError(
            "The API base is saved to disk, so it must not hold a password. Use the key field."
        )
    if None in values["price"]:
        values["price"] = None
    return ModelSettings(**values)


def _test(settings: ModelSettings) -> None:
    with st.spinner("Asking the model one short question, with no log in it…"):
        job = ModelJob(replace(settings, timeout=min(settings.timeout, _TEST_TIMEOUT)))
        started = time.monotonic()
        job.ask('This is a connection test. Reply with {"ready": true}.', Greeting)
    notice(
        f"{settings.model} at {job.facts.destination} answered in {time.monotonic() - started:.1f} s. "
        f"Requests will be planned for a window of {job.facts.window:,} tokens. Save to use these settings.",
        "success",
    )
