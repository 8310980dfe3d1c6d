"""Loads litellm without letting it reach the network, and looks up what it knows of a model."""

import logging
import os
import threading
import warnings
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from trajdebug.llm.settings import ModelSettings

_ASSUMED_WINDOW = 128_000
# Ollama cuts a long prompt in silence, so it is always told which window to use.
_OLLAMA_WINDOW = 16_384
# Enough for a model that thinks at length before its short answer.
_LONGEST_REPLY = 16_384
# Token counts are estimates, and run low on code and JSON.
SAFETY = 0.75

_loading = threading.Lock()


def load_litellm() -> Any:
    with _loading:
        # Without these, litellm downloads price lists and headers, and reads any .env that it finds.
        os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
        os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        # Remarks on litellm's own types, which a user can do nothing about.
        warnings.filterwarnings("ignore", r"Items? .* on TypedDict class|Pydantic serializer", UserWarning)
        import litellm

        litellm.suppress_debug_info = True
        litellm.disable_hf_tokenizer_download = True
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


@dataclass(frozen=True, kw_only=True)
class ModelFacts:
    provider: str | None
    name: str
    """The name that the provider knows, without litellm's prefix."""
    window: int
    longest_reply: int
    price: tuple[float, float] | None
    destination: str

    @property
    def is_ollama(self) -> bool:
        return self.provider in ("ollama", "ollama_chat")

    def reply_limit(self, window: int) -> int:
        return min(window // 4, self.longest_reply)

    def room(self, window: int) -> int:
        """The estimated tokens that a question may hold."""
        return int((window - self.reply_limit(window)) * SAFETY)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return (input_tokens * self.price[0] + output_tokens * self.price[1]) / 1e6 if self.price else None


def look_up(settings: ModelSettings) -> ModelFacts:
    """Reads litellm's tables only: its own look-up functions call some providers."""
    litellm = load_litellm()
    prefix, slash, name = settings.model.partition("/")
    provider = prefix if slash and prefix in litellm.provider_list else None
    name = name if provider else settings.model
    entry = litellm.model_cost.get(settings.model) or litellm.model_cost.get(name) or {}
    if provider is None:
        provider = "openai" if settings.api_base else _provider_of(entry)
    assumed = entry.get("max_input_tokens") or _ASSUMED_WINDOW
    if provider in ("ollama", "ollama_chat"):
        assumed, entry = min(assumed, _OLLAMA_WINDOW), {"input_cost_per_token": 0, "output_cost_per_token": 0}
    return ModelFacts(
        provider=provider,
        name=name,
        window=settings.context_window or assumed,
        longest_reply=min(entry.get("max_output_tokens") or _LONGEST_REPLY, _LONGEST_REPLY),
        price=settings.price or _listed_price(entry, batch=settings.batch is not None),
        destination=_destination(settings, provider),
    )


def _provider_of(entry: dict[str, Any]) -> str | None:
    # The price list names families within a provider, such as vertex_ai-language-models.
    family: str = entry.get("litellm_provider", "")
    return family.partition("-")[0].removesuffix("_converse") or None


def _listed_price(entry: dict[str, Any], *, batch: bool) -> tuple[float, float] | None:
    def per_million(key: str) -> float:
        return 1e6 * float(entry.get(f"{key}_batches", entry[key]) if batch else entry[key])

    try:
        return per_million("input_cost_per_token"), per_million("output_cost_per_token")
    except KeyError:
        return None


def _destination(settings: ModelSettings, provider: str | None) -> str:
    """Where requests go, without any password that the address holds."""
    prefix = (provider or "").removesuffix("_chat").upper()
    address = (
        settings.api_base or os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE")
    )
    if address:
        return urlsplit(address).netloc.rpartition("@")[2]
    if prefix == "OLLAMA":
        return "localhost:11434"
    return f"the {provider} API" if provider else "an unknown provider"
