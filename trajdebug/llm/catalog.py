"""Loads litellm without letting it reach the network, and looks up what it knows of a model."""

import logging
import os
import re
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from trajdebug.llm.presets import PRESETS
from trajdebug.llm.settings import ModelSettings

_ASSUMED_WINDOW = 128_000
# Ollama cuts a long prompt in silence, so it is always told which window to use.
_OLLAMA_WINDOW = 16_384
# Enough for a model that thinks at length before its short answer.
_USUAL_REPLY = 16_384
# Token counts are estimates, and run low on code and JSON.
SAFETY = 0.75

Prices = dict[int, tuple[float, float]]
"""Dollars for a million tokens in and out, by the size of prompt from which they apply."""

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
    longest_reply: int | None = None
    """The most that the model can write, where that is known."""
    reply_tokens: int | None = None
    prices: Prices
    destination: str
    own_server: bool = False

    @property
    def is_ollama(self) -> bool:
        return self.provider in ("ollama", "ollama_chat")

    def reply_limit(self, window: int) -> int:
        if self.reply_tokens:
            return min(self.reply_tokens, window // 2)
        return min(window // 4, _USUAL_REPLY, self.longest_reply or _USUAL_REPLY)

    def longer_reply(self, limit: int, free: int) -> int:
        """The limit to try after a reply was cut off. ``free`` is what the prompt leaves of the window."""
        return max(limit, min(2 * limit, free, self.longest_reply or free))

    def room(self, window: int) -> int:
        """The estimated tokens that a question may hold."""
        return int((window - self.reply_limit(window)) * SAFETY)

    def price(self, input_tokens: int) -> tuple[float, float] | None:
        """A long prompt makes the whole request dearer."""
        sizes = [size for size in self.prices if size < max(input_tokens, 1)]
        return self.prices[max(sizes)] if sizes else None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        price = self.price(input_tokens)
        return (input_tokens * price[0] + output_tokens * price[1]) / 1e6 if price else None


def look_up(settings: ModelSettings) -> ModelFacts:
    """Reads litellm's tables only: its own look-up functions call some providers."""
    given = {0: settings.price} if settings.price else {}
    if settings.command:
        preset = PRESETS.get(settings.program)
        return ModelFacts(
            provider=None,
            name=settings.title,
            window=settings.context_window or (preset and preset.window) or _ASSUMED_WINDOW,
            prices=given,
            destination=f"the program {settings.program}",
        )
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
    host = _host(settings, provider)
    return ModelFacts(
        provider=provider,
        name=name,
        window=settings.context_window or assumed,
        longest_reply=entry.get("max_output_tokens"),
        reply_tokens=settings.reply_tokens,
        prices=given or _listed_prices(entry, batch=settings.batch is not None),
        destination=host or (f"the {provider} API" if provider else "an unknown provider"),
        own_server=bool(host),
    )


def _provider_of(entry: dict[str, Any]) -> str | None:
    # The price list names families within a provider, such as vertex_ai-language-models.
    family: str = entry.get("litellm_provider", "")
    return family.partition("-")[0].removesuffix("_converse") or None


def _listed_prices(entry: dict[str, Any], *, batch: bool) -> Prices:
    def per_million(row: dict[str, Any], suffix: str = "") -> tuple[float, float]:
        keys = (f"{side}_cost_per_token{suffix}" for side in ("input", "output"))
        sent, received = (row.get(f"{key}_batches", row[key]) if batch else row[key] for key in keys)
        return 1e6 * sent, 1e6 * received

    prices = {}
    for tier in entry.get("tiered_pricing", []):
        with suppress(KeyError):
            prices[int(tier["range"][0])] = per_million(tier)
    for key in entry:
        if found := re.fullmatch(r"input_cost_per_token(|_above_(\d+)k_tokens)", key):
            with suppress(KeyError):
                prices[1000 * int(found[2] or 0)] = per_million(entry, found[1])
    return prices if 0 in prices else {}


def _host(settings: ModelSettings, provider: str | None) -> str:
    """Where requests go if not to the provider's own API, without any password that the address holds."""
    prefix = (provider or "").removesuffix("_chat").upper()
    address = (
        settings.api_base or os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE")
    )
    if address:
        return urlsplit(address).netloc.rpartition("@")[2]
    return "localhost:11434" if prefix == "OLLAMA" else ""
