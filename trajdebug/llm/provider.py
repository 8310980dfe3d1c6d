"""One call through litellm, with its many failures turned into a few that say what to do."""

import os
import re
import time
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.catalog import ModelFacts, load_litellm
from trajdebug.llm.errors import ContextOverflowError, PassingError, SchemaRefusedError, StoppedError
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
_SCHEMA = re.compile(r"(?i)response_format|json_schema|structured output|grammar")
_UNREACHABLE = re.compile(
    r"(?i)connection (?:error|refused|attempts)|cannot connect|name or service|name resolution|nodename"
)
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|exceeded your current quota|credit balance")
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


def complete(
    settings: ModelSettings, facts: ModelFacts, request: Request, *, reply_limit: int, with_schema: bool
) -> Reply:
    options: dict[str, Any] = {"num_ctx": facts.window} if facts.is_ollama else {}
    if with_schema:
        options["response_format"] = request.response_format
    try:
        response = load_litellm().completion(
            model=f"{facts.provider}/{facts.name}",
            messages=request.messages,
            api_base=settings.api_base,
            api_key=_key(settings, facts),
            max_tokens=reply_limit,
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
    # litellm's own figure knows the discounts for cached prompts.
    billed = None if settings.price else response._hidden_params.get("response_cost")
    return replace(reply, cost=billed or None)


def overflow_in(message: str) -> ContextOverflowError | None:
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
        return PassingError(f"{where} did not answer within {settings.timeout:g} s")
    if status in (401, 403):
        if _key(settings, facts) == "none":
            return StoppedError(f"{where} wants an API key; set {_key_variable(facts)} ({detail})")
        return StoppedError(f"{where} rejected the API key ({detail})")
    if status == 402 or _NO_CREDIT.search(detail):
        return StoppedError(f"the account at {where} is out of credit ({detail})")
    if status == 429:
        return PassingError(f"{where} is limiting requests ({detail})", retry_after=_retry_after(error))
    if status == 404:
        return StoppedError(f"{where} has no model {facts.name}, or the API base is wrong ({detail})")
    if overflow := overflow_in(detail):
        return overflow
    if kind == "ContextWindowExceededError" or status == 413:
        return ContextOverflowError(detail)
    if _SCHEMA.search(detail):
        return SchemaRefusedError(f"{where} refused the request ({detail})")
    if _UNREACHABLE.search(detail):
        return PassingError(f"cannot reach {where}; is the server running? ({detail})", unreachable=True)
    if status in (400, 422) or status is None:
        return ModelError(f"{where} refused the request ({detail})")
    return PassingError(f"{where} gave no proper response ({detail})", retry_after=_retry_after(error))


def _detail(error: Exception, settings: ModelSettings) -> str:
    """The server's words, without any key that they echo."""
    text = _LITELLM_PREFIX.sub("", str(error)).partition("\nTraceback")[0]
    keys = [value for name, value in os.environ.items() if name.endswith("_API_KEY")]
    for key in (settings.api_key, *keys):
        if key and len(key) > len("none"):
            text = text.replace(key, "[masked API key]")
    return one_line(mask(text), 300)


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = str(headers.get("retry-after", ""))
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
