"""The mechanical retry: the same call again after a passing fault. Models and tools share it."""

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
# By module, so that none need be imported: an error can only come from one that already is.
HTTPX = "TimeoutException NetworkError RemoteProtocolError"
PASSING = {
    "builtins": "ConnectionError TimeoutError",
    "socket": "gaierror",
    "http.client": "IncompleteRead",
    "requests.exceptions": "ConnectionError Timeout ChunkedEncodingError",
    "urllib3.exceptions": "ProtocolError TimeoutError",
    "httpx": HTTPX,
    "httpx2": HTTPX,
    "aiohttp": "ClientConnectionError ClientPayloadError",
    "openai": "APIConnectionError",
    "anthropic": "APIConnectionError",
}
PERMANENT = {"ssl": "SSLError", "requests.exceptions": "SSLError", "aiohttp": "ClientSSLError"}


def is_one_of(error: BaseException, kinds: dict[str, str]) -> bool:
    return any(
        isinstance(error, getattr(sys.modules.get(module), name, ()))
        for module, names in kinds.items()
        for name in names.split()
    )


def status_of(error: BaseException) -> int | None:
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status"):
            if isinstance(status := getattr(holder, name, None), int):
                return status
    return None


def is_passing(error: BaseException) -> bool:
    if status := status_of(error):
        return status in (408, 429) or (status >= 500 and status != 501)
    if isinstance(reason := getattr(error, "reason", None), OSError):  # urllib wraps its errors
        return is_passing(reason)
    return is_one_of(error, PASSING) and not is_one_of(error, PERMANENT)


def retry_after(error: BaseException) -> float | None:
    """The wait that the server asked for, in seconds or as a date; Gemini asks in the body."""

    headers = getattr(getattr(error, "response", error), "headers", None) or {}
    in_body = re.search(r"retryDelay\W+([\d.]+)s", str(getattr(error, "body", "")))
    named = in_body or re.search(r"\bt=(\d+)", headers.get("RateLimit", ""))  # the hub's way
    asked = str(headers.get("Retry-After", named[1] if named else ""))
    with suppress(ValueError):
        return max(0.0, float(headers.get("Retry-After-Ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    return None


def retrying(
    call: Callable[[], T],
    who: str,
    *,
    attempts: int = 3,
    patience: float = 6,
    passing: Callable[[Exception], bool] = is_passing,
    slow: Callable[[Exception], bool] = lambda error: False,
) -> T:
    """Up to `attempts` times; more if the fault is `slow` to pass. None starts after `patience`."""
    deadline = time.monotonic() + patience
    made = 0
    while True:
        try:
            return call()
        except Exception as error:
            made += 1
            if (
                (made >= attempts and not slow(error))
                or threads.is_cancelled()
                or not passing(error)
            ):
                raise
            asked = retry_after(error)
            wait = 2**made / 4 if asked is None else asked
            if time.monotonic() + wait > deadline:
                raise
            cause = f"HTTP {status}" if (status := status_of(error)) else type(error).__name__
            announce("retry", f"{who} failed ({cause}); waiting {wait:.3g} s to try again")
            time.sleep(wait)
            if threads.is_cancelled():
                raise
