"""Which model to ask, how, and within what limits."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from trajdebug.diagnosis.judge import PROFILES, Profile
from trajdebug.ingest import TrajdebugError

SMALLEST_WINDOW = 4096
MOST_PASSES = 9


@dataclass(frozen=True)
class ModelSettings:
    model: str
    """A litellm model name, such as ``anthropic/claude-sonnet-4-5`` or ``ollama_chat/qwen3``."""
    _: KW_ONLY
    api_base: str | None = None
    api_key: str | None = field(default=None, repr=False)
    """Used in place of the provider's environment variable. Never stored."""
    profile: Profile = "default"
    passes: int = 1
    """How many first readings the ``default`` profile gathers."""
    context_window: int | None = None
    """In tokens; looked up when None."""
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

    def _problem(self) -> str | None:
        if not self.model.strip():
            return "the model's name is empty"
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
