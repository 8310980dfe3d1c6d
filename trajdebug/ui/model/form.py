"""The form for a model behind an API, and its connection test."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from trajdebug.diagnosis.judge import PROFILES
from trajdebug.ingest import Record, TrajdebugError
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.llm.settings import MOST_PASSES, SHORTEST_REPLY, SMALLEST_WINDOW
from trajdebug.ui.access import is_shared
from trajdebug.ui.guard import guarded
from trajdebug.ui.model.preferences import (
    api_settings,
    forget_settings,
    hold_key,
    remember_route,
    save_settings,
    with_held_key,
)
from trajdebug.ui.text import notice

_TEST_TIMEOUT = 60


class Greeting(Record):
    ready: bool


def seeded(key: str, value: object) -> str:
    """Give a widget its first value through its key. One given as an argument cannot be cleared."""
    st.session_state.setdefault(key, value)
    return key


def settings_form(saved: ModelSettings | None) -> ModelSettings | None:
    """Returns the settings as saved. On a shared server a visitor may only bring a key."""
    shared = is_shared()
    with st.form("model-settings", border=False):
        values = _connection(saved, locked=shared)
        if not shared:
            with st.expander("Method and limits"):
                shown = saved or ModelSettings("unnamed")
                values |= _method(shown) | _limits(shown)
        with st.container(horizontal=True):
            save = st.form_submit_button("Save", type="primary")
            test = st.form_submit_button("Test connection")
            if not shared and (saved or save):
                st.form_submit_button("Forget model and key", type="tertiary", on_click=_forget)
    if not (save or test):
        return saved
    with guarded():
        settings = _with_visitors_key(saved, values["api_key"]) if shared else _settings(values)
        if test:
            _test(with_held_key(settings))
            return saved
        hold_key(settings)
        if not shared:
            save_settings(settings)
            remember_route(settings)
        notice("Saved. Nothing is sent until you ask for a run to be diagnosed.", "success")
        return api_settings()
    return None


@guarded()
def _forget() -> None:
    forget_settings()
    st.session_state["model-form"] = st.session_state.get("model-form", 0) + 1


def _field(name: str, value: object) -> str:
    """The count in the key makes the fields new, and so empty, once the model is forgotten."""
    return seeded(f"model-{name}-{st.session_state.get('model-form', 0)}", value)


def _connection(saved: ModelSettings | None, *, locked: bool) -> dict[str, Any]:
    name, address, key = st.columns(3)
    model = name.text_input(
        "Model",
        key=_field("name", saved.model if saved else ""),
        placeholder="set by the server's owner" if locked else "provider/name",
        help="A litellm name, such as `anthropic/claude-sonnet-5`, `openai/gpt-5.5` or `ollama_chat/qwen3`.",
        disabled=locked,
    )
    api_base = address.text_input(
        "API base",
        key=_field("base", (saved and saved.api_base) or ""),
        placeholder="set by the server's owner" if locked else "only for your own server",
        help="For vLLM, llama.cpp or a proxy, such as `http://localhost:8080/v1`.",
        disabled=locked,
    )
    api_key = key.text_input(
        "API key",
        key=_field("key", ""),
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
        "Profile", PROFILES, captions=[*PROFILES.values()], key=_field("profile", shown.profile)
    )
    with right:
        passes = st.number_input(
            "Readings, at most",
            1,
            MOST_PASSES,
            key=_field("passes", shown.passes),
            help="The default profile reads a run again while its answer is unsure.",
        )
        return {
            "profile": profile,
            "passes": passes if profile == "default" else 1,
            "context_window": _optional("Context window, tokens", SMALLEST_WINDOW, shown.context_window),
            "reply_tokens": _optional("Room for a reply, tokens", SHORTEST_REPLY, shown.reply_tokens),
        }


def _limits(shown: ModelSettings) -> dict[str, Any]:
    caps, prices, pace = st.columns(3)
    sent, received = shown.price or (None, None)
    with caps:
        max_cost = _optional("Dollars a run, at most", 0.0, shown.max_cost, "no cap")
        max_tokens = _optional("Tokens a run, at most", 0, shown.max_tokens, "no cap")
    with prices:
        sent = _optional("Dollars a million tokens in", 0.0, sent)
        received = _optional("Dollars a million tokens out", 0.0, received)
    wait = _field("timeout", max(1, int(shown.timeout)))
    return {
        "max_cost": max_cost,
        "max_tokens": max_tokens,
        "price": (sent, received),
        "concurrency": pace.number_input("Requests at a time", 1, key=_field("width", shown.concurrency)),
        "timeout": pace.number_input("Seconds to wait for a reply", 1, key=wait),
    }


def _optional(label: str, least: float, value: float | None, empty: str = "looked up") -> float | None:
    return st.number_input(label, least, value=None, placeholder=empty, key=_field(label, value))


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
