"""Keeping a connection to a model's server open, so that the steps of a run share it.

A new connection to a hosted provider costs a TLS handshake, which can take 300 ms.
"""

import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from types import ModuleType
from typing import Any

import httpx2

from reactloop.base import settings
from reactloop.base.errors import ModelError

CONNECT_SECONDS = 5
# By default an idle connection is closed after 5 seconds, and many a tool takes longer than that.
LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100, keepalive_expiry=60)
DRAIN_SECONDS = 0.5
MAX_DRAINED_BLOCKS = 10


def http_client(sdk: ModuleType, url: str) -> Any:
    """Return an HTTP client for `openai` or `anthropic`. On this machine it uses no proxy."""
    try:
        return sdk.DefaultHttpxClient(trust_env=not settings.is_loopback(url), limits=LIMITS)
    except (ValueError, ImportError):  # the error's own text would show the proxy's password
        raise ModelError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. "
            "Begin its address with http:// or socks5://, or unset it."
        ) from None


def drain_and_close(response: httpx2.Response, rest: Iterator[bytes]) -> None:
    """Read the few bytes that follow a stream's last event, and close the response.

    A connection is used again only if its response was read to the end. A thread does the
    reading, so that a server which never ends its response cannot hold up the run.
    """

    def drain() -> None:
        with suppress(httpx2.HTTPError), closing(response):
            list(islice(rest, MAX_DRAINED_BLOCKS))

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    reader.join(DRAIN_SECONDS)
