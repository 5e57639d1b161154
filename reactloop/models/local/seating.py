"""In front of llama.cpp's server: it gives each conversation a slot of its own.

Left to itself, llama.cpp takes the slot whose text begins most alike. A class shares one long
prompt, so each student would overwrite the last one's history, and every step would read it again.
"""

import hmac
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

import requests

from reactloop.base import https
from reactloop.base.text import json_or_text

MAX_REQUEST_BYTES = 10_000_000


@dataclass
class Seat:
    number: int
    messages: list[Any] = field(default_factory=list)  # of its last request
    freed: float = 0
    is_taken: bool = False


class Seats:
    def __init__(self, count: int) -> None:
        self.seats, self.changed = list(map(Seat, range(count))), threading.Condition()

    @contextmanager
    def taken(self, messages: list[Any]) -> Iterator[int]:
        """The seat that holds this conversation, or else the one that is longest unused."""

        def preference(seat: Seat) -> tuple[int, float]:
            is_own = messages[:-1][: len(seat.messages)] == seat.messages
            return len(seat.messages) * is_own, -seat.freed

        with self.changed:
            free = self.changed.wait_for(lambda: [seat for seat in self.seats if not seat.is_taken])
            seat = max(free, key=preference)
            seat.messages, seat.is_taken = messages, True
        try:
            yield seat.number
        finally:
            with self.changed:
                seat.freed, seat.is_taken = time.monotonic(), False
                self.changed.notify()


def handler_for(engine: str, key: str, seats: Seats) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        timeout = 60  # for a client that stops in the middle of a request

        def do_POST(self) -> None:
            size = self.headers.get("Content-Length", "0")
            if not size.isdecimal() or int(size) > MAX_REQUEST_BYTES:
                return self.send_error(413, f"A request has {MAX_REQUEST_BYTES:,} bytes at most")
            data, given = self.rfile.read(int(size)), self.headers.get("Authorization", "")
            is_known = hmac.compare_digest(given.encode(), f"Bearer {key}".encode())
            body = json_or_text(data.decode("utf-8", "replace")) if is_known else None
            if not isinstance(body, dict) or not isinstance(body.get("messages"), list):
                return self.pass_on(data)  # llama.cpp answers it, or says what is wrong
            with seats.taken(body["messages"]) as number:
                ours = {"id_slot": number, "timings_per_token": True}
                return self.pass_on(json.dumps(body | ours).encode())

        do_GET = do_POST

        def pass_on(self, data: bytes) -> None:
            names = ("Authorization", "X-Api-Key", "Content-Type")
            headers = {name: self.headers[name] for name in names if name in self.headers}
            url = f"{engine}/{self.path.lstrip('/')}"
            # A client that leaves closes the engine's stream too, which frees the slot.
            with (
                suppress(OSError, requests.RequestException),
                https.send(self.command, url, data=data, headers=headers, stream=True) as reply,
            ):
                self.send_response(reply.status_code)
                self.send_header("Content-Type", reply.headers.get("Content-Type", "text/plain"))
                self.end_headers()
                for chunk in reply.iter_content(None):
                    self.wfile.write(chunk)

        def log_message(self, *details: object) -> None:
            pass

    return Handler
