"""The mechanical retry: making the same call again after a transient error.

An error is transient if it may go away by itself, as a dropped connection or HTTP 503 may.
Models and tools share this module.
"""

import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from reactloop.base import threads
from reactloop.base.notes import announce

T = TypeVar("T")
FIRST_WAIT_SECONDS = 0.5  # each further wait is twice as long

# Exception classes are named here, and not imported, because importing these packages is slow.
# An error can only come from a package that is imported already.
HTTPX_ERRORS = ["TimeoutException", "NetworkError", "RemoteProtocolError"]
TRANSIENT_ERRORS = {
    "builtins": ["ConnectionError", "TimeoutError"],
    "socket": ["gaierror"],
    "http.client": ["IncompleteRead"],
    "requests.exceptions": ["ConnectionError", "Timeout", "ChunkedEncodingError"],
    "urllib3.exceptions": ["ProtocolError", "TimeoutError"],
    "httpx": HTTPX_ERRORS,
    "httpx2": HTTPX_ERRORS,
    "aiohttp": ["ClientConnectionError", "ClientPayloadError"],
    "openai": ["APIConnectionError"],
    "anthropic": ["APIConnectionError"],
}
# A bad certificate is a kind of connection error, but it will still be bad next time.
PERMANENT_ERRORS = {
    "ssl": ["SSLError"],
    "requests.exceptions": ["SSLError"],
    "aiohttp": ["ClientSSLError"],
}
GEMINI_WAIT = re.compile(r"retryDelay\W+([\d.]+)s")  # in the body: "retryDelay": "44.1s"
HUB_WAIT = re.compile(r"\bt=(\d+)")  # in Hugging Face's RateLimit header: "resolvers";r=0;t=55


def is_one_of(error: BaseException, classes_by_module: dict[str, list[str]]) -> bool:
    """Return whether an error is an instance of one of the named classes."""
    for module_name, class_names in classes_by_module.items():
        for class_name in class_names:
            error_class = getattr(sys.modules.get(module_name), class_name, None)
            if error_class and isinstance(error, error_class):
                return True
    return False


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
    return is_one_of(error, TRANSIENT_ERRORS) and not is_one_of(error, PERMANENT_ERRORS)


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
    is_slow_to_clear: Callable[[Exception], bool] | None = None,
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
            is_slow = is_slow_to_clear is not None and is_slow_to_clear(error)
            if failures >= attempts and not is_slow:
                raise
            if threads.is_cancelled() or not should_retry(error):
                raise
            wait = retry_after(error)
            if wait is None:
                wait = FIRST_WAIT_SECONDS * 2 ** (failures - 1)
            if time.monotonic() + wait > deadline:
                raise
            status = status_of(error)
            cause = f"HTTP {status}" if status else type(error).__name__
            announce("retry", f"{who} failed ({cause}); waiting {wait:.3g} s to try again")
            time.sleep(wait)
            if threads.is_cancelled():
                raise
