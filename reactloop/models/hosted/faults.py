"""Reading a server's error: will it pass, and what should the user do about it?"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ContextOverflow, ModelError
from reactloop.base.text import printable, shorten
from reactloop.models.providers import Provider

T = TypeVar("T")
OVERFLOW = re.compile(  # providers share no code for it
    "context_length_exceeded|maximum context length|exceeds the context window|maximum model length"
    "|exceeds the available context size|exceed_context_size|prompt is too long|input token count"
    "|reduce the length of the messages|request.too.large",
    re.IGNORECASE,
)
SPENT = re.compile(
    "insufficient_quota|credit.balance|(?:spend|usage)_limit_exceeded", re.IGNORECASE
)
DAILY = re.compile("PerDay|per-day")  # Gemini's quotaId, and OpenRouter's free models
POOL_IS_FULL = re.compile("context size has been exceeded", re.IGNORECASE)  # llama.cpp, a 500
AFFORDED = re.compile(r"can only afford (\d+)")  # OpenRouter's credit, in tokens of reply
REPLY_LIMIT = re.compile(r"OTPM\W+Limit (\d+)")  # Groq's tokens written in a minute
PLAN_LIMIT = re.compile(r"Limit (\d+), Requested (\d+)")  # Groq's tokens a minute, under HTTP 413
REJECTED_CALL = re.compile(  # Groq's codes, and its words as OpenRouter passes them on
    "tool_use_failed|output_parse_failed|Groq: (?:Parsing failed|Tool choice is none"
    "|tool call validation failed|Failed to parse tool call|Failed to call a function)"
    "|error parsing tool call|model produced output that does not match",  # Ollama; llama.cpp
    re.IGNORECASE,
)
IN_STREAM = {"overloaded_error": 529, "api_error": 500, "rate_limit_error": 429}  # Claude's
# Gemini: a 400
BAD_KEY = re.compile("api.key.not.valid|valid api key|invalid.api.key", re.IGNORECASE)
NO_MODEL = re.compile(
    r"model_not_found|decommissioned|invalid.model|valid model|model.{0,80}not (found|exist)", re.I
)
# sk-ab***yz
KEY_PART = re.compile(r"[\w-]{2,20}\*{3,200}[\w-]{0,8}|\b(?:sk-|gsk_|AIza)[\w*.-]{8,}")


class BadResponse(Exception):
    """An error, or no reply at all, under HTTP 200."""

    def __init__(self, body: Any) -> None:
        super().__init__(str(body))
        self.body = body
        code = body.get("code") if isinstance(body, dict) else None
        self.status_code = code if isinstance(code, int) and code >= 400 else 200


def words_of(error: Exception) -> str:
    """All that the server said, whether its body is an object, a list (Gemini) or a page."""
    return f"{error} {getattr(error, 'body', '')}"


def message_of(body: Any) -> str:
    while isinstance(body, list | dict) and body:
        inner = body[0] if isinstance(body, list) else body.get("error") or body.get("message")
        if not inner:
            break
        body = inner
    return str(body or "")


def will_pass(error: Exception) -> bool:
    said = words_of(error)
    if SPENT.search(said) or DAILY.search(said) or has_no_allowance(error) or overflowed(error):
        return False
    return retry.is_passing(error) or status_in(error) != retry.status_of(error)


def pool_is_full(error: Exception) -> bool:
    return bool(POOL_IS_FULL.search(words_of(error)))


def status_in(error: Exception) -> int | None:
    """An error in the middle of a stream comes under HTTP 200."""
    status = retry.status_of(error)
    return IN_STREAM.get(str(getattr(error, "type", "")), status) if status == 200 else status


def has_no_allowance(error: Exception) -> bool:
    headers = getattr(getattr(error, "response", None), "headers", {})
    limits = [value for name, value in headers.items() if name.startswith("x-ratelimit-limit")]
    return retry.status_of(error) == 429 and "0" in limits


def http_client(sdk: Any, url: str) -> Any:
    try:
        return sdk.DefaultHttpxClient(trust_env=not settings.is_loopback(url))
    except (ValueError, ImportError):  # whose text would show the proxy's password
        raise ModelError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. "
            "Begin its address with http:// or socks5://, or unset it."
        ) from None


def overflowed(error: Exception) -> bool:
    return retry.status_of(error) != 429 and bool(OVERFLOW.search(words_of(error)))


def reaching(call: Callable[[], T], provider: Provider, model: str) -> T:
    """Make a request, retry what will pass, and turn the rest into one line."""
    try:
        return retry.retrying(
            call, provider.name, attempts=5, patience=150, passing=will_pass, slow=pool_is_full
        )
    except ModelError:
        raise
    except Exception as error:
        status = status_in(error)
        said = message_of(getattr(error, "body", None)) or str(error)
        said = f"HTTP {status}, {said}" if status else said
        failure = explain(error, said, f"{provider.name}:{model}", cure(error, provider))
    raise failure  # out here, so that the SDK's error, which may quote the key, is not attached


def cure(error: Exception, provider: Provider) -> str:
    status, said = status_in(error), words_of(error)
    if has_no_allowance(error):
        return f"Your plan has no requests for it: set REACT_MODEL={provider.name}:NAME to another."
    if status == 429 and (DAILY.search(said) or "per day" in said):
        return (
            "The quota is spent for the day: go on tomorrow, or set REACT_MODEL to another model."
        )
    if status == 402 or SPENT.search(said):
        return "The quota is spent: add credit, or set REACT_MODEL to another provider."
    if status in (401, 403) or BAD_KEY.search(said):
        return f"The key was refused: check {provider.key_name}."
    if status == 404 or NO_MODEL.search(said):
        return (
            f"Set REACT_MODEL={provider.name}:NAME to a model that it "
            f"has, or check {provider.url_name}."
        )
    if "does not support chat" in said:
        return f"Set REACT_MODEL={provider.name}:NAME to a model that can chat."
    if pool_is_full(error):
        return "The server's memory is shared, and full. Wait, or give it a larger context."
    if status == 429:
        return "The rate limit holds: wait, then try again."
    if "Timeout" in type(error).__name__:
        return f"Check {provider.url_name}, or raise REACT_MODEL_TIMEOUT for a slow model."
    if status is None or status == 200:
        return f"Check the network, that the server is running, and {provider.url_name}."
    return "Try again later, or set REACT_MODEL to another model."


def explain(error: Exception, said: str, model: str, advice: str) -> ModelError:
    said = printable(
        shorten(KEY_PART.sub("[key]", settings.without_keys(said)[:2000]), 300)
    ).rstrip(".")
    if overflowed(error) and PLAN_LIMIT.search(words_of(error)):
        return ContextOverflow(
            f"The conversation is over your plan's limit of tokens per minute for {model} "
            f"({said}). Shorten the question or the prompt, or choose another model or plan."
        )
    if overflowed(error):
        return ContextOverflow(
            f"The conversation is too long for the context of {model} ({said}). "
            "Shorten the question or the prompt, or choose a model with a larger context."
        )
    return ModelError(f"The model {model} failed: {said}. {advice}")
