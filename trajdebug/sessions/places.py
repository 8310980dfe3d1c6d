"""Where each coding tool keeps its sessions."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

AIDER_HISTORY = ".aider.chat.history.md"
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor")


def _moved(variable: str, usual: Path) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser()


def _data() -> Path:
    return _moved("XDG_DATA_HOME", Path.home() / ".local/share")


def session_files() -> Iterator[tuple[str, Path]]:
    """Each file that may hold one session, with the name of its format."""
    home = Path.home()
    places = [
        ("claude-code", _moved("CLAUDE_CONFIG_DIR", home / ".claude"), "projects/*/*.jsonl"),
        ("codex", _moved("CODEX_HOME", home / ".codex"), "sessions/**/*.jsonl"),
        ("gemini-cli", home / ".gemini", "tmp/*/chats/session-*.json*"),
        ("pi", _moved("PI_CODING_AGENT_DIR", home / ".pi/agent"), "sessions/*/*.jsonl"),
        ("copilot-cli", home / ".copilot", "session-state/**/*.jsonl"),
        ("droid", home / ".factory", "sessions/**/*.jsonl"),
        ("cursor", home / ".cursor", "projects/*/agent-transcripts/**/*.jsonl"),
        ("goose", _data(), "goose/sessions/*.jsonl"),
    ]
    settings = _moved("XDG_CONFIG_HOME", home / ".config"), home / "Library/Application Support"
    for folder in (*settings, _moved("APPDATA", home / "AppData/Roaming")):
        for user in (folder / editor / "User" for editor in _EDITORS):
            places += [
                ("vscode-chat", user, "workspaceStorage/*/chatSessions/*.json*"),
                ("cline", user, "globalStorage/saoudrizwan.claude-dev/tasks/*/api_conversation_history.json"),
            ]
    for tool, folder, pattern in places:
        for file in folder.glob(pattern):
            # A sub-agent's file is part of another session.
            if not file.name.startswith("agent-") and file.parent.name != "subagents":
                yield tool, file


def opencode_databases() -> Iterator[Path]:
    return (_data() / "opencode").glob("opencode*.db")


def project_beside(tool: str, file: Path, known: Iterable[str]) -> str | None:
    """The project of a session that names none. Some tools only name a folder after it."""
    folder = file.parents[1]
    with suppress(OSError, ValueError, KeyError, TypeError):
        if tool == "vscode-chat":
            from urllib.request import url2pathname

            address = urlsplit(json.loads((folder / "workspace.json").read_bytes())["folder"])
            return url2pathname(address.path) if address.scheme == "file" else None
        if tool == "gemini-cli":
            if (folder / ".project_root").exists():
                return (folder / ".project_root").read_text(encoding="utf-8").strip()
            return next((p for p in known if hashlib.sha256(os.fsencode(p)).hexdigest() == folder.name), None)
    if tool == "cursor":
        name = next(parent for parent in file.parents if parent.name == "agent-transcripts").parent.name
        return next((project for project in known if _letters(project) == _letters(name)), None)
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
