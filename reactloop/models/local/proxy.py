"""The server that a class talks to. It checks each request, and passes it on to the engine.

Only the proxy knows the engine's key, and it passes on only the routes that are listed here. So a
client cannot look into a slot, or save or restore one.
"""

import errno
import hmac
import json
import socket
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reactloop.base import https
from reactloop.base.errors import InputError
from reactloop.base.text import json_or_text
from reactloop.models.hosted.completions import Json
from reactloop.models.local.shared_prompts import SharedPrompts, prompt_of
from reactloop.models.local.slots import SlotPool
from reactloop.models.protocol import PROMPT_HEADER

MAX_REQUEST_BYTES = 10_000_000
# Each route may also be asked for with /v1 in front.
GET_ROUTES = ("/models", "/health")
POST_ROUTES = ("/chat/completions", "/completions", "/responses")


class Proxy(ThreadingHTTPServer):
    """Listens for the class. Its attributes are set once the engine has started."""

    request_queue_size = 256
    allow_reuse_address = sys.platform != "win32"  # there, it would share a port that is taken

    class_key: str
    engine_address: str
    engine_key: str
    slots: SlotPool
    prompts: SharedPrompts

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), Handler)
        except (OSError, OverflowError) as error:
            if getattr(error, "errno", None) == errno.EADDRINUSE:
                raise InputError(
                    f"Port {port} is taken. Stop the program that uses it, "
                    "or choose another with --port."
                ) from None
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error}. Correct --host or --port."
            ) from None


class Handler(BaseHTTPRequestHandler):
    """Answers one request, in a thread of its own."""

    server: Proxy
    timeout = 60  # seconds, for a client that stops in the middle of a request

    def handle(self) -> None:
        """Handle the request. If the client leaves, the engine's stream closes, which stops it."""
        with suppress(OSError):  # the errors of requests are among these
            super().handle()

    def do_GET(self) -> None:
        """Pass on a request for the list of models, or for the engine's health."""
        if self.route() in GET_ROUTES:
            self.pass_on(None)
        else:
            self.refuse_route()

    def do_POST(self) -> None:
        """Check a request for a reply, and then have the engine answer it."""
        size = self.headers.get("Content-Length", "0")
        if not size.isdecimal() or int(size) > MAX_REQUEST_BYTES:
            self.refuse(413, f"A request may have at most {MAX_REQUEST_BYTES:,} bytes.")
            return
        data = self.rfile.read(int(size))
        if not self.has_class_key():
            self.refuse(401, "Invalid API key. Use the key that reactloop serve printed.")
            return
        if self.route() not in POST_ROUTES:
            self.refuse_route()
            return
        request = json_or_text(data.decode("utf-8", "replace"))
        if not isinstance(request, dict) or not is_list_of_dicts(request.get("messages", [])):
            self.refuse(400, 'Send a JSON object, in which "messages" is a list of objects.')
            return
        self.answer(request)

    def answer(self, request: Json) -> None:
        """Have the engine answer a request, in the slot of its conversation."""
        length = self.headers.get(PROMPT_HEADER, "")
        prompt = prompt_of(request, int(length[:9]) if length.isdecimal() else None)
        with self.server.slots.take(request.get("messages", [])) as (slot, is_new):
            if is_new:
                self.server.prompts.reset_slot(slot, prompt)
            self.pass_on(request | {"id_slot": slot, "timings_per_token": True})

    def route(self) -> str:
        """Return the path that was asked for, without /v1 and without any query."""
        return self.path.partition("?")[0].removeprefix("/v1")

    def has_class_key(self) -> bool:
        """Return whether the client has sent the class's key."""
        header = self.headers.get("Authorization") or self.headers.get("X-Api-Key", "")
        given = header.removeprefix("Bearer ")
        return hmac.compare_digest(given.encode(), self.server.class_key.encode())

    def pass_on(self, request: Json | None) -> None:
        """Send a request to the engine, and copy the response to the client as it comes."""
        headers = {}
        if self.has_class_key():
            headers["Authorization"] = f"Bearer {self.server.engine_key}"
        url = f"{self.server.engine_address}/v1{self.route()}"
        with https.send(self.command, url, json=request, headers=headers, stream=True) as response:
            self.send_response(response.status_code)
            self.send_header("Content-Type", response.headers.get("Content-Type", "text/plain"))
            self.end_headers()
            for block in response.iter_content(None):
                self.wfile.write(block)

    def refuse_route(self) -> None:
        """Tell the client which routes there are."""
        routes = [f"GET /v1{route}" for route in GET_ROUTES]
        routes += [f"POST /v1{route}" for route in POST_ROUTES]
        self.refuse(404, f"This server offers only {', '.join(routes)}.")

    def refuse(self, status: int, message: str) -> None:
        """Send an error in the form that OpenAI's clients read."""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"code": status, "message": message}}).encode())

    def log_message(self, format: str, *details: object) -> None:
        """Log nothing. The base class would print a line for every request."""


def is_list_of_dicts(value: object) -> bool:
    """Return whether a value has the shape of a list of messages."""
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
