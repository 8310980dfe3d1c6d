"""Token counts, in each provider's spelling."""

from ..records import Usage
from ..values import Json, as_count, as_object, first

_PROMPT = ("prompt_tokens", "input_tokens", "input", "inputTokens", "promptTokenCount", "prompt_token_count")
_REPLY: tuple[str, ...] = ("completion_tokens", "output_tokens", "output", "outputTokens")
_REPLY += ("candidatesTokenCount", "candidates_token_count")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_CACHED: tuple[str, ...] = ("cached_tokens", "cache_read", "cached_input_tokens", "cache_read_tokens")
_CACHED += ("cached_content_token_count",)
# Anthropic, Inspect and pi count cached tokens apart from the rest of the prompt.
_READ_APART = ("cache_read_input_tokens", "input_tokens_cache_read", "cacheRead")
_WRITTEN_APART = ("cache_creation_input_tokens", "input_tokens_cache_write", "cacheWrite")


def parse_usage(raw: Json) -> Usage | None:
    if not isinstance(raw, dict):
        return None
    prompt, completion = as_count(first(raw, *_PROMPT)), as_count(first(raw, *_REPLY))
    if prompt is None and completion is None:
        return None
    cached = as_count(first(raw | as_object(first(raw, *_DETAILS)), *_CACHED))
    if "prompt_tokens" not in raw and prompt is not None:
        read = as_count(first(raw, *_READ_APART))
        prompt += (read or 0) + (as_count(first(raw, *_WRITTEN_APART)) or 0)
        cached = cached if read is None else read
    return Usage(prompt=prompt, completion=completion, cached=cached)
