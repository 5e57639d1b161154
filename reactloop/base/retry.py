"""The mechanical retry: making the same call again after a transient error.

An error is transient if it may go away by itself, as a dropped connection or HTTP 503 may.
Models and tools share this module.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from reactloop.base import threads
from reactloop.base.notes import announce

T = TypeVar("T")
FIRST_WAIT_SECONDS = 0.5  # each further wait is twice as long

# The exception classes of Python, requests, httpx, aiohttp and the providers' packages. They are
# named, and not imported, because importing those packages is slow.
TRANSIENT_ERRORS = {
    "APIConnectionError",
    "ChunkedEncodingError",
    "ClientConnectionError",
    "ClientPayloadError",
    "ConnectionError",
    "IncompleteRead",
    "NetworkError",
    "ProtocolError",
    "Timeout",
    "TimeoutError",
    "TimeoutException",
    "gaierror",
}
# These are kinds of the errors above, but a bad certificate or header will still be bad next time.
PERMANENT_ERRORS = {"SSLError", "ClientSSLError", "LocalProtocolError"}
GEMINI_WAIT = re.compile(r"retryDelay\W+([\d.]+)s")  # in the body: "retryDelay": "44.1s"
HUB_WAIT = re.compile(r"\bt=(\d+)")  # in Hugging Face's RateLimit header: "resolvers";r=0;t=55


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status of an error, whichever library raised it, or None if it has none."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status"):
            status = getattr(holder, name, None)
            if isinstance(status, int):
                return status
    return None


def is_transient(error: BaseException) -> bool:
    """Return whether the same call may succeed if it is made again."""
    status = status_of(error)
    if status:
        # 408 is a timeout, 429 is a rate limit, and 501 is a feature that the server lacks.
        return status in (408, 429) or (status >= 500 and status != 501)
    reason = getattr(error, "reason", None)
    if isinstance(reason, OSError):  # urllib wraps the real error
        return is_transient(reason)
    kinds = {kind.__name__ for kind in type(error).__mro__}  # its class, and all that it inherits
    return bool(kinds & TRANSIENT_ERRORS) and not kinds & PERMANENT_ERRORS


def retry_after(error: BaseException) -> float | None:
    """Return how many seconds the server asked us to wait, or None if it did not say."""
    headers = getattr(getattr(error, "response", error), "headers", None) or {}
    with suppress(ValueError):
        return max(0.0, float(headers.get("Retry-After-Ms", "")) / 1000)

    in_body = GEMINI_WAIT.search(str(getattr(error, "body", "")))
    elsewhere = in_body or HUB_WAIT.search(headers.get("RateLimit", ""))
    asked = str(headers.get("Retry-After", elsewhere[1] if elsewhere else ""))
    with suppress(ValueError):  # it is a number of seconds,
        return max(0.0, float(asked))
    with suppress(ValueError):  # or a date
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    return None


def retrying(
    call: Callable[[], T],
    who: str,
    *,
    attempts: int = 3,
    patience: float = 6,
    should_retry: Callable[[Exception], bool] = is_transient,
    is_slow_to_clear: Callable[[Exception], bool] = lambda error: False,
) -> T:
    """Return the result of `call`, which is tried up to `attempts` times with growing waits.

    No attempt starts later than `patience` seconds after the first. For an error that is slow
    to clear, that is the only limit. Each wait is announced, with `who`, before it begins.
    """
    deadline = time.monotonic() + patience
    failures = 0
    while True:
        try:
            return call()
        except Exception as error:
            failures += 1
            has_attempts = failures < attempts or is_slow_to_clear(error)
            if not (has_attempts and should_retry(error)):
                raise
            wait = retry_after(error)
            if wait is None:
                wait = FIRST_WAIT_SECONDS * 2 ** (failures - 1)
            if time.monotonic() + wait > deadline:
                raise
            threads.raise_if_cancelled()
            status = status_of(error)
            cause = f"HTTP {status}" if status else "no connection, or no whole reply in time"
            announce("retry", f"{who} failed ({cause}); waiting {wait:.3g} s to try again")
            threads.sleep(wait)
