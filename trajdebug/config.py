"""Where data lives, and what users declare about their own tools."""

import os
from dataclasses import dataclass, fields
from pathlib import Path

from trajdebug.ingest import TrajdebugError

CONFIG_NAME = "trajdebug.toml"


def home() -> Path:
    """The data folder: ``$TRAJDEBUG_HOME``, else the platform's user data folder."""
    if chosen := os.environ.get("TRAJDEBUG_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("trajdebug", appauthor=False)


@dataclass(frozen=True, kw_only=True)
class Config:
    """Tool names, or glob patterns of them, by what the tools do. Others are guessed from their names."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    irreversible: tuple[str, ...] = ()


def load_config(path: str | Path | None = None) -> Config:
    """Read ``path``, else ``trajdebug.toml`` from the working folder, else from the data folder."""
    if path is None:
        path = next((file for file in (Path(CONFIG_NAME), home() / CONFIG_NAME) if file.is_file()), None)
        if path is None:
            return Config()
    import tomllib

    from trajdebug.ingest import decode_text

    try:
        document = tomllib.loads(decode_text(Path(path).read_bytes(), str(path)))
    except OSError as error:
        raise TrajdebugError(f"{path}: {error.strerror}") from error
    except tomllib.TOMLDecodeError as error:
        raise TrajdebugError(f"{path}: not valid TOML: {error}") from error
    return _parse(document, str(path))


def _parse(document: dict[str, object], file: str) -> Config:
    known = [field.name for field in fields(Config)]
    tools = document.get("tools", {})
    if not isinstance(tools, dict) or document.keys() - {"tools"} or tools.keys() - set(known):
        raise TrajdebugError(f"{file}: expected one table, [tools], with the keys {', '.join(known)}")
    lists = {key: [names] if isinstance(names, str) else names for key, names in tools.items()}
    for key, names in lists.items():
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise TrajdebugError(f"{file}: tools.{key} must be a list of tool names")
    return Config(**{key: tuple(names) for key, names in lists.items()})
