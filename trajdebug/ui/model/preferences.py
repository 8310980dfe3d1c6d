"""The model settings that the app remembers. A key is held in memory only."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import streamlit as st
from pydantic import TypeAdapter

from trajdebug.config import home
from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.llm import ModelSettings
from trajdebug.ui.access import is_shared

Keys = dict[tuple[str, str | None], str]


def settings_file() -> Path:
    return home() / "model.json"


def current_settings() -> ModelSettings | None:
    """The chosen model, or None until the user has named one."""
    file = settings_file()
    if not file.is_file():
        return None
    try:
        settings = TypeAdapter(ModelSettings).validate_json(decode_text(file.read_bytes(), str(file)))
    except (OSError, ValueError, TrajdebugError) as error:
        raise TrajdebugError(
            f"{file}: not valid model settings; save them again on the Model page"
        ) from error
    return with_held_key(replace(settings, batch=None))


def with_held_key(settings: ModelSettings) -> ModelSettings:
    return replace(settings, api_key=settings.api_key or _keys().get(_audience(settings)))


def hold_key(settings: ModelSettings) -> None:
    if settings.api_key:
        _keys()[_audience(settings)] = settings.api_key


def save_settings(settings: ModelSettings) -> None:
    kept = {name: value for name, value in asdict(settings).items() if name not in ("api_key", "batch")}
    file = settings_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".tmp")
    draft.write_text(json.dumps(kept, indent=2), encoding="utf-8")
    draft.replace(file)


def forget_settings() -> None:
    _keys().clear()
    settings_file().unlink(missing_ok=True)


def _audience(settings: ModelSettings) -> tuple[str, str | None]:
    """A key goes only to the provider and the address that it was typed for."""
    return settings.model.partition("/")[0], settings.api_base


def _keys() -> Keys:
    """One user's keys outlive a page reload; on a shared server each visitor's stay in their own tab."""
    return cast(Keys, st.session_state.setdefault("model-keys", {})) if is_shared() else _own_keys()


@st.cache_resource(show_spinner=False)
def _own_keys() -> Keys:
    return {}
