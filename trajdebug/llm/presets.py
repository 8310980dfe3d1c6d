"""Commands for the clients that people already have. Each reads stdin and uses its own login."""

import shlex
import shutil
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    title: str
    command: str
    model_flag: str = "--model"
    """Goes before a model's name. Empty for a client that cannot start without one."""
    window: int | None = None
    caution: str = ""
    """What the user should know before the first use."""

    def line(self, model: str = "") -> str:
        choice = [*self.model_flag.split(), shlex.quote(model)] if model else []
        # Codex wants its options before the dash that stands for stdin.
        start = self.command.removesuffix(" -")
        return " ".join([start, *choice]) + self.command[len(start) :]


_READS_FILES = "It cannot change files, but it can still read them, and text in a log could ask it to."

PRESETS = {
    "claude": Preset(
        "Claude Code",
        'claude -p --tools "" --strict-mcp-config --no-session-persistence --output-format json',
    ),
    "codex": Preset(
        "Codex", "codex exec --sandbox read-only --skip-git-repo-check --ephemeral -", caution=_READS_FILES
    ),
    "gemini": Preset(
        "Gemini CLI", 'gemini -p "Answer the request above." --output-format json', caution=_READS_FILES
    ),
    "llm": Preset("llm", "llm --no-log", "-m"),
    "ollama": Preset(
        "Ollama",
        "ollama run",
        "",
        window=4096,
        caution="Its default window is small, so it sees little of a long run. "
        "For a larger one, use it as a server, with the model ollama_chat/NAME.",
    ),
}


def installed() -> list[str]:
    """The presets whose programs are on PATH. Nothing is started to find out."""
    return [name for name in PRESETS if shutil.which(name)]
