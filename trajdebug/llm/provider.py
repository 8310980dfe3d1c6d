"""One call through litellm, with its many failures turned into a few that say what to do."""

import os
import re
import time
from collections.abc import Collection
from dataclasses import replace
from email.utils import parsedate_to_datetime

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.catalog import ModelFacts, load_litellm
from trajdebug.llm.errors import (
    ContextOverflowError,
    OptionRefusedError,
    PassingError,
    StoppedError,
    TimedOutError,
)
from trajdebug.llm.messages import Reply, Request, read_completion
from trajdebug.llm.settings import ModelSettings
from trajdebug.text import mask, one_line

_OVERFLOW = re.compile(
    r"(?i)context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|maximum (?:model length|number of tokens)|max_model_len"
)
_WINDOW = re.compile(
    r"(?i)(?:context (?:length|size|window)(?: is| of)?(?: only)?|model length of|n_ctx|tokens >)"
    r"\W{1,4}(\d{3,8})"
)
# One request is over the account's allowance for a whole minute, so waiting cannot help.
_OVER_ALLOWANCE = re.compile(r"(?is)request too large.*?limit:? (\d+)")
SCHEMA_REFUSAL = re.compile(r"(?i)response_format|schema|structured output|grammar")
_UNREACHABLE = re.compile(
    r"(?i)connection (?:error|refused|attempts)|cannot connect|name or service|name resolution|nodename"
)
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|exceeded your current quota|credit balance")
# Gemini words every limit as an exceeded quota, and says in the body which it is and how long to wait.
_RETRY_IN = re.compile(r"(?i)(?:retry in|try again in|retryDelay\W+) ?(\d+(?:\.\d+)?)s")
_PER_MINUTE = re.compile(r"(?i)per[ _]?minute")
_PER_DAY = re.compile(r"(?i)PerDay|per_day|limit: 0\b")
# Other tokenizers cut the same text into more pieces than OpenAI's does.
_TOKENIZER_MARGIN = 1.35
_LITELLM_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception|Timeout)(?::| -) )+")


def check_access(settings: ModelSettings, facts: ModelFacts) -> None:
    """Name an unknown provider or a missing key before anything is sent."""
    if facts.provider is None:
        raise StoppedError(
            f"{settings.model}: unknown model; put its provider first, as in openai/NAME, anthropic/NAME "
            "or ollama_chat/NAME, or give the API base of its server"
        )
    if settings.api_key or settings.api_base or facts.is_ollama:
        return
    missing = load_litellm().validate_environment(f"{facts.provider}/{facts.name}")["missing_keys"]
    if keys := [name for name in missing if name.endswith("_API_KEY")]:
        raise StoppedError(f"{settings.model}: no API key; set {' or '.join(keys)}")


def count_tokens(request: Request) -> int:
    """By a real tokenizer, since the quick estimate can be half the truth on hashes, numbers and code."""
    return len(load_litellm().encoding.encode(request.text, disallowed_special=()))


def most_tokens(request: Request) -> int:
    """What a provider may count for a prompt and its schema."""
    return int((count_tokens(request) + len(str(request.response_format)) // 4) * _TOKENIZER_MARGIN)


def complete(
    settings: ModelSettings, facts: ModelFacts, request: Request, reply_limit: int, refused: Collection[str]
) -> Reply:
    """``refused`` holds the options that this server is known not to take."""
    # OpenAI's newer models refuse max_tokens, and many servers that imitate it know nothing else.
    newer = "max_tokens" in refused or (facts.provider == "openai" and not facts.own_server)
    options = {
        **request.body(with_schema="response_format" not in refused),
        "max_completion_tokens" if newer else "max_tokens": reply_limit,
    }
    if facts.is_ollama:
        options["num_ctx"] = facts.window
        if count_tokens(request) * _TOKENIZER_MARGIN > facts.window:
            raise ContextOverflowError("Ollama would cut the prompt short")
    try:
        response = load_litellm().completion(
            model=f"{facts.provider}/{facts.name}",
            api_base=settings.api_base,
            api_key=_key(settings, facts),
            timeout=settings.timeout,
            max_retries=0,
            drop_params=True,
            **options,
        )
    except Exception as error:
        if type(error).__name__ == "ContentPolicyViolationError":
            return Reply(failure=f"the model refused ({_detail(error, settings)})")
        # The original is left out of tracebacks, since it may repeat the key.
        raise _translate(error, settings, facts) from None
    reply = read_completion(response.model_dump())
    if facts.own_server and reply.input_tokens:
        _check_whole(request, reply.input_tokens, facts)
    # litellm's own figure knows the discounts for cached prompts.
    billed = None if settings.price else response._hidden_params.get("response_cost")
    return replace(reply, cost=billed or None)


def _check_whole(request: Request, read: int, facts: ModelFacts) -> None:
    """Ollama, under any protocol, cuts a long prompt to its window and says so only in its count."""
    if facts.is_ollama and read >= facts.window - 8:
        raise ContextOverflowError(f"{facts.destination} cut the prompt short")
    window = round(read / 2048) * 2048
    if window and abs(read - window) <= 8 and read < 0.9 * count_tokens(request):
        raise ContextOverflowError(f"{facts.destination} read only {read:,} tokens of the prompt", window)


def overflow_in(message: str) -> ContextOverflowError | None:
    if allowance := _OVER_ALLOWANCE.search(message):
        return ContextOverflowError(message, int(allowance[1]))
    if not _OVERFLOW.search(message):
        return None
    limit = _WINDOW.search(message)
    return ContextOverflowError(message, int(limit[1]) if limit else None)


def _key(settings: ModelSettings, facts: ModelFacts) -> str | None:
    """Local servers need no key, but the clients insist on one."""
    keyless = settings.api_base and not facts.is_ollama and not os.environ.get(_key_variable(facts))
    return settings.api_key or ("none" if keyless and facts.provider in ("openai", "anthropic") else None)


def _key_variable(facts: ModelFacts) -> str:
    return f"{(facts.provider or '').upper()}_API_KEY"


def _translate(error: Exception, settings: ModelSettings, facts: ModelFacts) -> ModelError:
    where, detail = facts.destination, _detail(error, settings)
    kind, status = type(error).__name__, getattr(error, "status_code", None)
    if kind == "Timeout":
        return TimedOutError(f"{where} did not answer within {settings.timeout:g} s")
    if status in (401, 403):
        if _key(settings, facts) == "none":
            return StoppedError(f"{where} wants an API key; set {_key_variable(facts)} ({detail})")
        return StoppedError(f"{where} rejected the API key ({detail})")
    if _OVER_ALLOWANCE.search(detail) and (overflow := overflow_in(detail)):
        return overflow
    if status == 429 and _PER_DAY.search(str(error)):
        return StoppedError(f"the account at {where} has no quota left for this model today ({detail})")
    passes = _RETRY_IN.search(str(error)) or _PER_MINUTE.search(str(error))
    if status == 402 or (_NO_CREDIT.search(detail) and not passes):
        return StoppedError(f"the account at {where} is out of credit ({detail})")
    if status == 429:
        return PassingError(f"{where} is limiting requests ({detail})", retry_after=_retry_after(error))
    if status == 404:
        return StoppedError(f"{where} has no model {facts.name}, or the API base is wrong ({detail})")
    if overflow := overflow_in(detail):
        return overflow
    if kind == "ContextWindowExceededError" or status == 413:
        return ContextOverflowError(detail)
    if "max_tokens" in detail and "max_completion_tokens" in detail:
        return OptionRefusedError(f"{where} refused the request ({detail})", "max_tokens")
    if SCHEMA_REFUSAL.search(detail):
        return OptionRefusedError(f"{where} refused the request ({detail})", "response_format")
    if _UNREACHABLE.search(detail):
        return PassingError(f"cannot reach {where}; is the server running? ({detail})", unreachable=True)
    if status in (400, 422) or status is None:
        return ModelError(f"{where} refused the request ({detail})")
    return PassingError(f"{where} gave no proper response ({detail})", retry_after=_retry_after(error))


def _detail(error: Exception, settings: ModelSettings) -> str:
    text = _LITELLM_PREFIX.sub("", str(error)).partition("\nTraceback")[0]
    return one_line(without_keys(text, settings), 300)


def without_keys(text: str, settings: ModelSettings) -> str:
    """A server's or a program's words, without any key that they echo."""
    keys = [value for name, value in os.environ.items() if name.endswith("_API_KEY")]
    for key in (settings.api_key, *keys):
        if key and len(key) > len("none"):
            text = text.replace(key, "[masked API key]")
    return mask(text)


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = str(headers.get("retry-after", ""))
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    if said := _RETRY_IN.search(str(error)):
        return float(said[1])
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 60 if _PER_MINUTE.search(str(error)) else None
