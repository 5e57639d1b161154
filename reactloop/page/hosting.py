"""Serving a page on this machine. The server obeys only that page, and serves no user file."""

import os
import re
import socket
import sys
import threading
from contextlib import suppress

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.run.screens import emit, in_notebook

HOST = "127.0.0.1"
USUAL_PORTS = range(7860, 7960)
FRAME_HEIGHT = 900
# The chat needs no other routes of Gradio's API. Some of the others read or fetch files.
NEEDED_ROUTES = re.compile(r"/gradio_api/(?:queue/\w+|run/\w+|heartbeat/\w+|cancel|info|app_id)")
# The browser may load nothing from another address. Gradio needs the "unsafe" parts.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


def on_colab() -> bool:
    """Return whether this program runs in a Google Colab notebook."""
    return "google.colab" in sys.modules


def is_allowed(path: str, headers: Headers) -> bool:
    """Return whether a request comes from our own page, and is for a route that the page needs.

    A script on another site can send requests to this machine. The browser then names that site
    as the Origin, or as the Host if the site has pointed its own name at 127.0.0.1.
    """
    if path.startswith("/gradio_api/") and not NEEDED_ROUTES.fullmatch(path):
        return False
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/":
        return False
    if on_colab():  # its proxy has a host name of its own, and checks who the user is
        return True
    own_origin = f"http://{headers.get('host')}"
    return settings.is_loopback(own_origin) and headers.get("origin", own_origin) == own_origin


def guarded(app: ASGIApp) -> ASGIApp:
    """Return an app that refuses what `is_allowed` refuses, and adds POLICY to each response."""
    policy = POLICY if in_notebook() else f"{POLICY}; frame-ancestors 'none'"

    async def guarded_app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = policy
            await send(message)

        if scope["type"] == "lifespan" or is_allowed(scope["path"], Headers(scope=scope)):
            await app(scope, receive, send_with_policy)
        else:
            refusal = PlainTextResponse("This server answers only its own page.", 403)
            await refusal(scope, receive, send)

    return guarded_app


def open_port(port: int | None) -> socket.socket:
    """Return a socket that listens on `port`, or else on the first usual port that is free."""
    for candidate in USUAL_PORTS if port is None else [port]:
        with suppress(OSError, OverflowError):
            return socket.create_server((HOST, candidate))
    wanted = USUAL_PORTS[0] if port is None else port
    raise InputError(f"Port {wanted} is in use or is not allowed. Choose another with --port.")


def serve(app: ASGIApp, port: int | None) -> int:
    """Serve an app from a background thread, and return its port once it is ready."""
    listener = open_port(port)
    config = uvicorn.Config(guarded(app), log_config=None, log_level="warning", ws="none")
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.02)
        if not thread.is_alive():
            raise InputError("The page's server did not start. The lines above give the reason.")
    return int(listener.getsockname()[1])


def address_of(port: int) -> str:
    """Return the page's address."""
    return f"http://{HOST}:{port}/"


def show(port: int) -> None:
    """Tell the user where the page is. In a notebook, also show the page in the cell."""
    if on_colab():
        sys.modules["google.colab"].output.serve_kernel_port_as_iframe(port, height=FRAME_HEIGHT)
    elif os.environ.get("JUPYTERHUB_SERVICE_PREFIX"):
        emit(
            "The page cannot be shown on JupyterHub, because it answers only a browser on the "
            "same machine. Run it on your own computer, or on Colab."
        )
    else:
        emit(f"The page is at {address_of(port)}")
        if in_notebook():
            from IPython.display import IFrame, display

            display(IFrame(address_of(port), width="100%", height=FRAME_HEIGHT))
