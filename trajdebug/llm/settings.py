"""Which model to ask, how, and within what limits."""

import os
import shlex
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from trajdebug.diagnosis.judge import PROFILES, Profile
from trajdebug.ingest import TrajdebugError
from trajdebug.llm.presets import PRESETS

SMALLEST_WINDOW = 4096
MOST_PASSES = 9
SHORTEST_REPLY = 500
"""A reply with less room than this would only be cut off."""


@dataclass(frozen=True)
class ModelSettings:
    model: str = ""
    """A litellm name, such as ``anthropic/claude-sonnet-5``. With a preset, its name for a model."""
    _: KW_ONLY
    command: str | None = field(default=None, repr=False)
    """A program that takes the prompt on stdin and prints the reply, or a preset, such as ``claude``."""
    api_base: str | None = None
    api_key: str | None = field(default=None, repr=False)
    """Used in place of the provider's environment variable. Never stored."""
    profile: Profile = "default"
    passes: int = 1
    """How many first readings the ``default`` profile gathers."""
    context_window: int | None = None
    """In tokens; looked up when None."""
    reply_tokens: int | None = None
    """Room for one reply, hidden reasoning included. A reply that is cut off is asked again with more."""
    price: tuple[float, float] | None = None
    """US dollars for a million input tokens and a million output tokens; looked up when None."""
    max_cost: float | None = None
    max_tokens: int | None = None
    concurrency: int = 4
    timeout: float = 300
    """Seconds to wait for one reply."""
    batch: str | Path | None = None
    """A folder of batch files, used in place of calls."""

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise TrajdebugError(problem)

    @property
    def words(self) -> list[str]:
        """The command's program and arguments, with a preset's name filled in."""
        line = (self.command or "").strip()
        line = PRESETS[line].line(self.model) if line in PRESETS else line
        # On Windows a backslash parts folders, and escapes nothing.
        return shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)

    @property
    def program(self) -> str:
        return Path(self.words[0]).name

    @property
    def title(self) -> str:
        """What to call the model in records and messages. The rest of a command may hold a key."""
        if not self.command:
            return self.model
        name = PRESETS[self.program].title if self.program in PRESETS else self.program
        return f"{name} ({self.model})" if self.model else name

    def _command_problem(self) -> str | None:
        try:
            words = self.words
        except ValueError as error:
            return f"the model's command cannot be read: {str(error).lower()}"
        if not words:
            return "the model's command is empty"
        if {"|", "||", "&&", ";", "<", ">", "2>&1"} & set(words):
            return "the model's command runs with no shell; put pipes and redirections in a script"
        if words == ["ollama", "run"]:
            return "Ollama needs the name of a model, as in 'ollama run qwen3'"
        if self.api_base or self.batch or self.reply_tokens:
            return "a command takes no API base, batch folder or limit on its reply"
        return None

    def _problem(self) -> str | None:
        if self.command is not None and (problem := self._command_problem()):
            return problem
        if not (self.command or self.model.strip()):
            return "the model's name is empty"
        if self.reply_tokens is not None and self.reply_tokens < SHORTEST_REPLY:
            return f"a reply needs room for at least {SHORTEST_REPLY} tokens"
        if "://" in self.model:
            return "the model's name cannot hold an address; that goes in the API base"
        if self.profile not in PROFILES:
            return f"the profile must be one of {', '.join(PROFILES)}"
        if not 1 <= self.passes <= MOST_PASSES:
            return f"passes must be from 1 to {MOST_PASSES}"
        if self.passes > 1 and self.profile != "default":
            return "only the default profile makes several passes"
        if self.context_window is not None and self.context_window < SMALLEST_WINDOW:
            return f"the context window must be at least {SMALLEST_WINDOW} tokens"
        if self.api_base is not None and not _is_web_address(self.api_base):
            return "the API base must be an http or https address, such as http://localhost:8080/v1"
        if self.batch == "":
            return "the batch folder's name is empty"
        if not (self.concurrency >= 1 and 0 < self.timeout < float("inf")):
            return "the concurrency and the time-out must be above zero"
        if not all(number >= 0 for number in (self.max_cost or 0, self.max_tokens or 0, *(self.price or ()))):
            return "a cap or a price cannot be negative"
        return None


def _is_web_address(text: str) -> bool:
    try:
        address = urlsplit(text)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        return False
