"""Sending a request to a model's server, and reading the response within a time limit.

The provider's SDK sends the request, but we read the response. Servers stray from the SDK's
classes, and its reader of streams waits for ever and throws the connection away.
"""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from types import ModuleType
from typing import Any

import httpx2

from reactloop.base import settings
from reactloop.base.errors import ModelError
from reactloop.base.text import json_or_text
from reactloop.models.hosted.faults import UnfinishedReply, raise_error_in
from reactloop.models.providers import Provider

Json = dict[str, Any]  # a JSON object, from a request or a response

CONNECT_SECONDS = 5
IDLE_SECONDS = 60  # to keep a connection. A new one can take 300 ms, and many a tool is slow
DRAIN_SECONDS = 0.5
MAX_DRAINED_BLOCKS = 10

tidy_servers: set[bytes] = set()  # the hosts that have been seen to end a stream after [DONE]


@lru_cache(maxsize=16)
def client_for(sdk: ModuleType, url: str, key: str, reads_environment: bool, idle: int) -> Any:
    """Return a client of `openai` or `anthropic`. It is made once, so runs share connections."""
    limits = httpx2.Limits(max_connections=1000, keepalive_expiry=idle)
    try:
        http = sdk.DefaultHttpxClient(trust_env=not settings.is_loopback(url), limits=limits)
    except (ValueError, ImportError):  # the error's own text would show the proxy's password
        raise ModelError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. "
            "Begin its address with http:// or socks5://, or unset it."
        ) from None
    # The SDK's own retries are silent, and they also retry a spent quota.
    client = sdk.Client(base_url=url, api_key=key, max_retries=0, http_client=http)
    if not reads_environment:  # the SDK fills these from variables such as OPENAI_ORG_ID
        client.organization = None
        client.project = None
        client._custom_headers = {}
    return client


class Connection:
    """The way to one server, with its key."""

    def __init__(self, sdk: ModuleType, provider: Provider, url: str, key: str) -> None:
        self.url = url.rstrip("/")
        self.key = key
        self.seconds = settings.number("REACT_MODEL_TIMEOUT", provider.seconds)
        is_own_sdk = provider.name == sdk.__name__
        reads_environment = is_own_sdk and provider.is_address_in_environment(url)
        # Our own engine may close a connection just as we use it again, and a new one is free.
        idle = 0 if provider.name == "local" else IDLE_SECONDS
        self.client = client_for(sdk, url, key, reads_environment, idle)

    def post(self, path: str, body: Json, headers: dict[str, str] | None = None) -> "Incoming":
        """Send a request, and return its open response. An error status raises the SDK's error."""
        # The SDK is given a whole address and ready bytes, because its own conversions are slow.
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        timeout = httpx2.Timeout(self.seconds, connect=CONNECT_SECONDS)
        response = self.client.post(
            self.url + path,
            content=content.encode(),
            cast_to=httpx2.Response,
            stream=True,
            options={"timeout": timeout, "headers": headers or {}},
        )
        return Incoming(response, self.seconds)


class Incoming:
    """A response that is arriving: one JSON object, or a stream of server-sent events.

        data: {"choices": [{"delta": {"content": "Final Answer: 4"}}]}

        data: {"choices": [{"delta": {"content": "217"}, "finish_reason": "stop"}]}

        data: [DONE]

    A busy server may send only empty lines or comments. So bytes do not restart the clock of the
    time limit: whoever reads the events restarts it, each time that the model has written more.
    """

    def __init__(self, response: httpx2.Response, seconds: float) -> None:
        self.response = response
        self.blocks = response.iter_bytes()
        self.is_stream = "event-stream" in response.headers.get("content-type", "")
        self.is_from_llama_cpp = "llama.cpp" in response.headers.get("server", "")
        self.seconds = seconds
        self.finish_reason: str | None = None  # whoever reads the events sets this
        self.reached_done = False
        self.restart_clock()

    def restart_clock(self) -> None:
        """Give the server its full time again."""
        self.deadline = time.monotonic() + self.seconds

    def lines(self) -> Iterator[str]:
        """Yield the lines. The response's own `iter_lines` would also split a reply at U+2028."""
        unfinished = b""  # a block may end anywhere, even inside a character
        for block in self.blocks:
            *lines, unfinished = (unfinished + block).split(b"\n")
            for line in lines:
                yield line.decode("utf-8", "replace")
            if time.monotonic() > self.deadline:
                raise TimeoutError(f"no text came for {self.seconds:g} s")
        yield unfinished.decode("utf-8", "replace")

    def whole(self) -> Any:
        """Return the value of a response that is not a stream, or its text if it is not JSON."""
        return json_or_text("\n".join(self.lines()))

    def events(self) -> Iterator[Json]:
        """Yield the object in each event. If an event holds an error, raise that error."""
        try:
            for line in self.lines():
                field, _, value = line.partition(":")
                data = value.strip()
                if field != "data" or not data:
                    continue
                if data == "[DONE]":
                    self.reached_done = True
                    return
                event = json_or_text(data)
                if not isinstance(event, dict):
                    raise UnfinishedReply("the streamed reply broke off inside a chunk")
                raise_error_in(event)
                yield event
        except (httpx2.TransportError, TimeoutError, UnfinishedReply):
            if not self.finish_reason:  # after the finish reason, only the token counts are lost
                raise

    def close(self) -> None:
        """Close the response. A server that is still writing then stops.

        A connection is used again only if its response was read to the end. Some servers never
        send those last bytes, so a thread waits for them until the server is known to be tidy.
        llama.cpp says that it keeps the connection of a stream, but it closes it a moment later.
        """
        if not self.reached_done or self.is_from_llama_cpp:
            self.response.close()
        elif self.response.url.netloc in tidy_servers:
            self.drain()
        else:
            reader = threading.Thread(target=self.drain, daemon=True)
            reader.start()
            reader.join(DRAIN_SECONDS)
            if not reader.is_alive():
                tidy_servers.add(self.response.url.netloc)

    def drain(self) -> None:
        """Read the few bytes that follow a stream's last event, and close the response."""
        with suppress(httpx2.HTTPError), closing(self.response):
            list(islice(self.blocks, MAX_DRAINED_BLOCKS))
