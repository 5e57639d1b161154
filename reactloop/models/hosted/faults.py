"""Reading a server's error: is it transient, and what should the user do about it?

Providers share no error codes, so most errors are recognised by their words.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from reactloop.base import retry, settings
from reactloop.base.errors import ContextOverflow, ModelError
from reactloop.base.text import printable, shorten
from reactloop.models.providers import Provider

T = TypeVar("T")
ATTEMPTS = 5
PATIENCE_SECONDS = 150

OVERFLOW = (
    "context_length_exceeded"  # OpenAI
    "|maximum context length"  # OpenAI, Azure, vLLM, OpenRouter, Mistral
    "|exceeds the context window"
    "|maximum model length"  # vLLM
    "|exceeds the available context size|exceed_context_size"  # llama.cpp
    "|prompt is too long"  # Claude
    "|input token count"  # Gemini
    "|reduce the length of the messages|request.too.large"  # Groq
)
QUOTA_SPENT = "insufficient_quota|credit.balance|billing_error|(spend|usage)_limit_exceeded"
DAILY_QUOTA = "PerDay|per-day"  # Gemini's quotaId, and OpenRouter's free models
BAD_KEY = "api.key.not.valid|valid api key|invalid.api.key|(authentication|permission)_error"
NO_SUCH_MODEL = (
    "not_found_error|decommissioned|invalid.model|valid model|model.{0,80}not.(found|exist)"
)
BAD_REQUEST = "invalid_request|invalid_prompt|content_filter|content_policy"
# The requests that llama.cpp is serving at once have filled the context that they share.
SHARED_CONTEXT_FULL = "context size has been exceeded"
# Groq's limit of tokens in a minute, under HTTP 413: "Limit 8000, Requested 8412"
PLAN_LIMIT = r"Limit (?P<limit>\d+), Requested (?P<requested>\d+)"
KEY_PART = (
    r"[\w-]{2,20}\*{3,200}[\w-]{0,8}"  # a key that the server has masked: sk-ab***yz
    r"|\b(?:sk-|gsk_|AIza)[\w*.-]{8,}"  # a key of OpenAI, Claude, Groq or Gemini
)


class BadResponse(Exception):
    """The server said HTTP 200, but it sent an error, or something that is not a reply."""

    def __init__(self, body: object, status_code: int | None = None) -> None:
        super().__init__(str(body))
        self.body = body
        self.status_code = status_code


class UnfinishedReply(BadResponse, ConnectionError):
    """The reply did not end well, so part of it may be missing. Another attempt may succeed."""


def raise_error_in(response: dict[str, Any]) -> None:
    """Raise the error that came under HTTP 200, as one in a stream does, if there is one.

    It gets the status that it names. An error that names none counts as the server's own fault,
    unless its words show that the request was at fault.
    """
    body = response.get("error")
    if not body:
        return
    for field in ("code", "status_code", "status"):
        if isinstance(body, dict) and re.fullmatch(r"[45]\d\d", str(body.get(field))):
            raise BadResponse(body, int(body[field]))
    error = UnfinishedReply(body)
    if says(error, BAD_REQUEST, BAD_KEY, NO_SUCH_MODEL, QUOTA_SPENT, OVERFLOW):
        raise BadResponse(body, 400)
    raise error


def says(error: Exception, *patterns: str) -> re.Match[str] | None:
    """Search all that the server said, whether its body is an object, a list or a web page."""
    return re.search("|".join(patterns), f"{error} {getattr(error, 'body', '')}", re.IGNORECASE)


def message_of(body: object) -> str:
    """Return the message in an error's body, such as [{"error": {"message": "..."}}]."""
    if isinstance(body, list) and body:
        return message_of(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return message_of(inner)
    return str(body)


def is_transient(error: Exception) -> bool:
    """Return whether the same request may succeed within a minute or two."""
    if says(error, QUOTA_SPENT, DAILY_QUOTA) or has_no_allowance(error) or is_overflow(error):
        return False
    return is_shared_context_full(error) or retry.is_transient(error)


def is_shared_context_full(error: Exception) -> bool:
    """Return whether llama.cpp has no room for this request until others have finished."""
    return bool(says(error, SHARED_CONTEXT_FULL))


def is_overflow(error: Exception) -> bool:
    """Return whether the request was too long for the model's context."""
    return retry.status_of(error) != 429 and bool(says(error, OVERFLOW))


def has_no_allowance(error: Any) -> bool:
    """Return whether a rate limit is 0, as Mistral's is for a model outside the user's plan."""
    if retry.status_of(error) != 429 or isinstance(error, BadResponse):
        return False
    headers = error.response.headers.items()
    return any(name.startswith("x-ratelimit-limit") and value == "0" for name, value in headers)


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
        cause = message_of(getattr(error, "body", None) or error)
        status = retry.status_of(error)
        if status:
            cause = f"HTTP {status}, {cause}"
        failure = explain(error, cause, f"{provider.name}:{model}", advice_for(error, provider))
    # It is raised out here so that the SDK's error, which may quote the key, is not attached.
    raise failure


def advice_for(error: Exception, provider: Provider) -> str:
    """Return a sentence that tells the user what to do about an error."""
    status = retry.status_of(error)
    set_model = f"Set REACT_MODEL={provider.name}:NAME"
    if has_no_allowance(error):
        return f"Your plan has no requests for this model. {set_model} to another model."
    if status == 429 and says(error, DAILY_QUOTA, "per day"):
        return "The quota is spent for the day: wait, or set REACT_MODEL to another model."
    if status == 402 or says(error, QUOTA_SPENT):
        return "The quota is spent: add credit, or set REACT_MODEL to another provider."
    if status in (401, 403) or says(error, BAD_KEY):
        return f"The key was refused: {provider.access().key_advice}"
    if says(error, NO_SUCH_MODEL, "does not support chat"):
        return f"{set_model} to a chat model that the server has."
    if status == 404:
        return f"Check {provider.url_name}, which mostly ends in /v1. Or: {set_model}."
    if is_shared_context_full(error):
        return "The server's memory is shared, and full. Wait, or give it a larger context."
    if status == 429:
        return "You have reached the rate limit: wait, then try again."
    if "Timeout" in type(error).__name__:
        return f"Check {provider.url_name}, or raise REACT_MODEL_TIMEOUT for a slow model."
    if not status and not isinstance(error, UnfinishedReply):
        return f"Check the network, that the server is running, and {provider.url_name}."
    return "Try again later, or set REACT_MODEL to another model."


def explain(error: Exception, cause: str, model: str, advice: str) -> ModelError:
    """Return the error that the user sees: one line, with no key in it."""
    cause = re.sub(KEY_PART, "[key]", settings.without_keys(cause)[:2000])
    cause = printable(shorten(cause, 300)).rstrip(".")
    if not is_overflow(error):
        return ModelError(f"The model {model} failed: {cause}. {settings.with_origins(advice)}")
    limit = "your plan's limit of tokens per minute" if says(error, PLAN_LIMIT) else "the context"
    return ContextOverflow(
        f"The conversation is too long for {limit} of {model} ({cause}). "
        "Shorten the question or the prompt, or choose a model that takes more."
    )
