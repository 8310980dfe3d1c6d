"""The model settings that the app remembers. A key is held in memory only."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypeVar, cast

import streamlit as st
from pydantic import TypeAdapter

from trajdebug.config import home
from trajdebug.ingest import TrajdebugError, decode_text
from trajdebug.llm import ModelSettings
from trajdebug.ui.access import is_shared

API = "api"
OWN_COMMAND = "command"

Keys = dict[tuple[str, str | None], str]
T = TypeVar("T")


@dataclass
class Routes:
    last: str = ""
    """The route that was used last: API, OWN_COMMAND or a preset's name."""
    commands: dict[str, ModelSettings] = field(default_factory=dict)


def settings_file() -> Path:
    return home() / "model.json"


def _routes_file() -> Path:
    return home() / "model-commands.json"


def current_settings() -> ModelSettings | None:
    """The model that the user chose last, or None until they have chosen one."""
    routes = saved_routes()
    return routes.commands.get(routes.last) or api_settings()


def api_settings() -> ModelSettings | None:
    settings = _read(settings_file(), ModelSettings)
    return with_held_key(replace(settings, batch=None)) if settings and not settings.command else None


def saved_routes() -> Routes:
    """Visitors from other machines never get to start a program."""
    routes = Routes()
    if not is_shared():
        with suppress(TrajdebugError):
            routes = _read(_routes_file(), Routes) or routes
    routes.last = routes.last or (API if settings_file().is_file() else "")
    return routes


def remember_route(settings: ModelSettings) -> None:
    """Offer this route first from now on, and use it where there is no chooser."""
    if is_shared():
        return
    routes = saved_routes()
    routes.last = API
    if settings.command:
        routes.last = st.session_state.get("model-route") or OWN_COMMAND
        routes.commands[routes.last] = settings
    _write(_routes_file(), asdict(routes))


def with_held_key(settings: ModelSettings) -> ModelSettings:
    return replace(settings, api_key=settings.api_key or _keys().get(_audience(settings)))


def hold_key(settings: ModelSettings) -> None:
    if settings.api_key:
        _keys()[_audience(settings)] = settings.api_key


def save_settings(settings: ModelSettings) -> None:
    kept = {name: value for name, value in asdict(settings).items() if name not in ("api_key", "batch")}
    _write(settings_file(), kept)


def forget_settings() -> None:
    _keys().clear()
    settings_file().unlink(missing_ok=True)


def _read(file: Path, kind: type[T]) -> T | None:
    if not file.is_file():
        return None
    try:
        return TypeAdapter(kind).validate_json(decode_text(file.read_bytes(), str(file)))
    except (OSError, ValueError, TrajdebugError) as error:
        raise TrajdebugError(
            f"{file}: not valid model settings; save them again on the Model page"
        ) from error


def _write(file: Path, values: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".tmp")
    draft.write_text(json.dumps(values, indent=2), encoding="utf-8")
    draft.replace(file)


def _audience(settings: ModelSettings) -> tuple[str, str | None]:
    """A key goes only to the provider and the address that it was typed for."""
    return settings.model.partition("/")[0], settings.api_base


def _keys() -> Keys:
    """One user's keys outlive a page reload; on a shared server each visitor's stay in their own tab."""
    return cast(Keys, st.session_state.setdefault("model-keys", {})) if is_shared() else _own_keys()


@st.cache_resource(show_spinner=False)
def _own_keys() -> Keys:
    return {}
