"""The server that a class talks to. It checks each request, and passes it on to the engine.

Only the proxy knows the engine's key, and it passes on only the routes that are listed here. So a
client cannot look into a slot, or save or restore one.
"""

import hmac
import json
import socket
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from reactloop.base import https
from reactloop.base.errors import InputError
from reactloop.base.text import json_or_text
from reactloop.models.hosted.connection import Json
from reactloop.models.local.engine import Engine
from reactloop.models.protocol import PROMPT_HEADER
from reactloop.serve.slots import SharedPrompts, SlotPool, prompt_of

MAX_REQUEST_BYTES = 10_000_000
# Each route may also be asked for with /v1 in front.
ROUTES = (
    "GET /models",
    "GET /health",
    "POST /chat/completions",
    "POST /completions",
    "POST /responses",
)


class Proxy(ThreadingHTTPServer):
    """Listens for the class. Its attributes are set once the engine has started."""

    request_queue_size = 256
    allow_reuse_address = sys.platform != "win32"  # there, it would share a port that is taken

    class_key: str
    engine: Engine
    slots: SlotPool
    prompts: SharedPrompts

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), Handler)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error}. "
                "Stop any program that has taken this port, or correct --host or --port."
            ) from None


class Handler(BaseHTTPRequestHandler):
    """Answers one request, in a thread of its own."""

    server: Proxy
    timeout = 60  # seconds, for a client that stops in the middle of a request

    def handle(self) -> None:
        """Handle the request. If the client leaves, the engine's stream closes, which stops it."""
        with suppress(OSError):  # the errors of requests are among these
            super().handle()

    def do_POST(self) -> None:
        """Check a request, and then have the engine answer it."""
        size = self.headers.get("Content-Length", "0")
        if not size.isdecimal() or int(size) > MAX_REQUEST_BYTES:
            self.refuse(413, f"A request may have at most {MAX_REQUEST_BYTES:,} bytes.")
            return
        data = self.rfile.read(int(size))
        route = self.path.partition("?")[0].removeprefix("/v1")
        if f"{self.command} {route}" not in ROUTES:
            self.refuse(404, f"This server offers only {', '.join(ROUTES)}, also under /v1.")
        elif self.command == "GET":
            self.pass_on(route, None)
        elif self.has_class_key():
            self.answer(route, json_or_text(data.decode("utf-8", "replace")))
        else:
            self.refuse(401, "Invalid API key. Use the key that reactloop serve printed.")

    do_GET = do_POST

    def answer(self, route: str, request: Any) -> None:
        """Have the engine answer a request for a reply, in the slot of its conversation."""
        messages = request.get("messages", []) if isinstance(request, dict) else None
        if not isinstance(messages, list) or not all(isinstance(item, dict) for item in messages):
            self.refuse(400, 'Send a JSON object, in which "messages" is a list of objects.')
            return
        length = self.headers.get(PROMPT_HEADER, "")
        prompt = prompt_of(request, int(length[:9]) if length.isdecimal() else None)
        with self.server.slots.take(messages) as (slot, is_new):
            if is_new:
                self.server.prompts.reset_slot(slot, prompt)
            self.pass_on(route, request | {"id_slot": slot, "timings_per_token": True})

    def has_class_key(self) -> bool:
        """Return whether the client has sent the class's key."""
        given = self.headers.get("Authorization", "").removeprefix("Bearer ")
        return hmac.compare_digest(given.encode(), self.server.class_key.encode())

    def pass_on(self, route: str, request: Json | None) -> None:
        """Send a request to the engine, and copy the response to the client as it comes."""
        engine = self.server.engine
        headers = {"Authorization": f"Bearer {engine.key}"} if self.has_class_key() else {}
        url = f"{engine.address}/v1{route}"
        with https.send(self.command, url, json=request, headers=headers, stream=True) as response:
            self.begin(response.status_code, response.headers.get("Content-Type", "text/plain"))
            for block in response.iter_content(None):
                self.wfile.write(block)

    def refuse(self, status: int, message: str) -> None:
        """Send an error in the form that OpenAI's clients read."""
        self.begin(status, "application/json")
        self.wfile.write(json.dumps({"error": {"code": status, "message": message}}).encode())

    def begin(self, status: int, content_type: str) -> None:
        """Send the status and the headers of the response."""
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, format: str, *details: object) -> None:
        """Log nothing. The base class would print a line for every request."""
