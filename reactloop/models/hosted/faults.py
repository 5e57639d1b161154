"""Reading a server's error: is it transient, and what should the user do about it?

Providers share no error codes, so most errors are recognised by their words.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ContextOverflow, ModelError
from reactloop.base.text import printable, shorten
from reactloop.models.providers import Provider

T = TypeVar("T")
ATTEMPTS = 5
PATIENCE_SECONDS = 150


def any_of(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that matches any of these, in upper or lower case."""
    return re.compile("|".join(patterns), re.IGNORECASE)


OVERFLOW = any_of(
    "context_length_exceeded",  # OpenAI
    "maximum context length",  # OpenAI, Azure, vLLM, OpenRouter, Mistral
    "exceeds the context window",
    "maximum model length",  # vLLM
    "exceeds the available context size",  # llama.cpp
    "exceed_context_size",
    "prompt is too long",  # Claude
    "input token count",  # Gemini
    "reduce the length of the messages",  # Groq
    "request.too.large",
)
# The server could not parse a call that its own model wrote.
REJECTED_CALL = any_of(
    "tool_use_failed",  # Groq
    "output_parse_failed",
    "Groq: Parsing failed",  # Groq's words, as OpenRouter passes them on
    "Groq: Tool choice is none",
    "Groq: tool call validation failed",
    "Groq: Failed to parse tool call",
    "Groq: Failed to call a function",
    "error parsing tool call",  # Ollama
    "model produced output that does not match",  # llama.cpp
)
QUOTA_SPENT = any_of("insufficient_quota", "credit.balance", "(?:spend|usage)_limit_exceeded")
DAILY_QUOTA = re.compile("PerDay|per-day")  # Gemini's quotaId, and OpenRouter's free models
BAD_KEY = any_of("api.key.not.valid", "valid api key", "invalid.api.key")  # Gemini sends a 400
NO_SUCH_MODEL = any_of(
    "model_not_found",
    "decommissioned",
    "invalid.model",
    "valid model",
    "model.{0,80}not (?:found|exist)",
)
BAD_REQUEST = any_of("invalid_request", "invalid_prompt", "content_filter", "content_policy")
# The requests that llama.cpp is serving at once have filled the context that they share.
SHARED_CONTEXT_FULL = any_of("context size has been exceeded")
# Groq's limit of tokens in a minute, under HTTP 413: "Limit 8000, Requested 8412"
PLAN_LIMIT = re.compile(r"Limit (?P<limit>\d+), Requested (?P<requested>\d+)")
KEY_PART = re.compile(
    r"[\w-]{2,20}\*{3,200}[\w-]{0,8}"  # a key that the server has masked: sk-ab***yz
    r"|\b(?:sk-|gsk_|AIza)[\w*.-]{8,}"  # a key of OpenAI, Claude, Groq or Gemini
)
# The statuses that Claude's types of error have, when they do not come in a stream.
STATUS_OF_TYPE = {
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class BadResponse(Exception):
    """The server said HTTP 200, but it sent an error, or something that is not a reply."""

    def __init__(self, body: object, status_code: int = 200) -> None:
        super().__init__(str(body))
        self.body = body
        self.status_code = status_code


class UnfinishedReply(ConnectionError):
    """The server did not say that its reply had ended well, so part of it may be missing."""


def error_in_body(body: object) -> BadResponse:
    """Return an exception for an error that came under HTTP 200, as one in a stream does.

    It gets the status that the error names. An error that names none counts as the server's own
    fault, which is retried, unless its words show that the request was at fault.
    """
    details = body if isinstance(body, dict) else {}
    for field in ("code", "status_code", "status"):
        if re.fullmatch(r"[45]\d\d", str(details.get(field))):
            return BadResponse(body, int(details[field]))
    if str(details.get("type")) in STATUS_OF_TYPE:
        return BadResponse(body, STATUS_OF_TYPE[details["type"]])
    permanent = (BAD_REQUEST, BAD_KEY, NO_SUCH_MODEL, QUOTA_SPENT, OVERFLOW)
    if any(pattern.search(str(body)) for pattern in permanent):
        return BadResponse(body, 400)
    return BadResponse(body, 500)


def words_of(error: Exception) -> str:
    """Return all that the server said, whether its body is an object, a list or a web page."""
    return f"{error} {getattr(error, 'body', '')}"


def message_of(body: object) -> str:
    """Return the message in an error's body, such as [{"error": {"message": "..."}}]."""
    inner = None
    if isinstance(body, list) and body:
        inner = body[0]
    elif isinstance(body, dict):
        inner = body.get("error") or body.get("message")
    if inner:
        return message_of(inner)
    return str(body or "")


def is_transient(error: Exception) -> bool:
    """Return whether the same request may succeed within a minute or two."""
    words = words_of(error)
    if QUOTA_SPENT.search(words) or DAILY_QUOTA.search(words):
        return False
    if has_no_allowance(error) or is_overflow(error):
        return False
    return is_shared_context_full(error) or retry.is_transient(error)


def is_shared_context_full(error: Exception) -> bool:
    """Return whether llama.cpp has no room for this request until others have finished."""
    return bool(SHARED_CONTEXT_FULL.search(words_of(error)))


def is_overflow(error: Exception) -> bool:
    """Return whether the request was too long for the model's context."""
    return retry.status_of(error) != 429 and bool(OVERFLOW.search(words_of(error)))


def has_no_allowance(error: Exception) -> bool:
    """Return whether a rate limit is 0, as Mistral's is for a model outside the user's plan."""
    headers = getattr(getattr(error, "response", None), "headers", {})
    limits = [value for name, value in headers.items() if name.startswith("x-ratelimit-limit")]
    return retry.status_of(error) == 429 and "0" in limits


def with_retries(request: Callable[[], T], provider: Provider, model: str) -> T:
    """Make a request and retry transient errors. Any error that is left becomes a ModelError."""
    try:
        return retry.retrying(
            request,
            provider.name,
            attempts=ATTEMPTS,
            patience=PATIENCE_SECONDS,
            should_retry=is_transient,
            is_slow_to_clear=is_shared_context_full,
        )
    except ModelError:
        raise
    except Exception as error:
        cause = message_of(getattr(error, "body", None)) or str(error)
        status = retry.status_of(error)
        if status:
            cause = f"HTTP {status}, {cause}"
        failure = explain(error, cause, f"{provider.name}:{model}", advice_for(error, provider))
    # It is raised out here so that the SDK's error, which may quote the key, is not attached.
    raise failure


def advice_for(error: Exception, provider: Provider) -> str:
    """Return a sentence that tells the user what to do about an error."""
    status = retry.status_of(error)
    words = words_of(error)
    set_model = f"Set REACT_MODEL={provider.name}:NAME"
    if has_no_allowance(error):
        return f"Your plan has no requests for this model. {set_model} to another model."
    if status == 429 and (DAILY_QUOTA.search(words) or "per day" in words):
        return "The quota is spent for the day: wait, or set REACT_MODEL to another model."
    if status == 402 or QUOTA_SPENT.search(words):
        return "The quota is spent: add credit, or set REACT_MODEL to another provider."
    if status in (401, 403) or BAD_KEY.search(words):
        return f"The key was refused: check {provider.key_name}."
    if status == 404 or NO_SUCH_MODEL.search(words):
        return f"{set_model} to a model that the server has, or check {provider.url_name}."
    if "does not support chat" in words:
        return f"{set_model} to a model that can chat."
    if is_shared_context_full(error):
        return "The server's memory is shared, and full. Wait, or give it a larger context."
    if status == 429:
        return "You have reached the rate limit: wait, then try again."
    if "Timeout" in type(error).__name__:
        return f"Check {provider.url_name}, or raise REACT_MODEL_TIMEOUT for a slow model."
    if status in (None, 200) and not isinstance(error, UnfinishedReply):
        return f"Check the network, that the server is running, and {provider.url_name}."
    return "Try again later, or set REACT_MODEL to another model."


def explain(error: Exception, cause: str, model: str, advice: str) -> ModelError:
    """Return the error that the user sees: one line, with no key in it."""
    cause = KEY_PART.sub("[key]", settings.without_keys(cause)[:2000])
    cause = printable(shorten(cause, 300)).rstrip(".")
    if not is_overflow(error):
        return ModelError(f"The model {model} failed: {cause}. {advice}")
    if PLAN_LIMIT.search(words_of(error)):
        return ContextOverflow(
            f"The conversation is over your plan's limit of tokens per minute for {model} "
            f"({cause}). Shorten the question or the prompt, or choose another model or plan."
        )
    return ContextOverflow(
        f"The conversation is too long for the context of {model} ({cause}). "
        "Shorten the question or the prompt, or choose a model with a larger context."
    )
