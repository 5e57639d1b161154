"""The web server of both pages. It obeys only its own page, and serves no file of the user's.

A browser first gets an empty page with a script (templates/page.js). The script then posts to
/update, at each press of a button and a few times a second, and shows the HTML that comes back.
No request is held open, because a browser has only six connections for all its tabs.
"""

import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any, Protocol

import jinja2
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.base.text import printable
from reactloop.run.screens import emit, in_notebook

HOST = "127.0.0.1"
USUAL_PORTS = range(7860, 7960)
FRAME_HEIGHT = 900
# The browser may load nothing from another address. Our script and style are inside the page.
POLICY = "default-src 'self' 'unsafe-inline' data:"

# With autoescape, each value that a template shows stays plain text.
templates = jinja2.Environment(
    loader=jinja2.PackageLoader("reactloop.page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


class Page(Protocol):
    """What the server needs of the lab's page and of the chat page."""

    name: str  # of its .html, .css and .js files in templates/
    title: str
    routes: list[Route]  # besides those that both pages have

    def update(self, body: bytes) -> dict[str, Any]:
        """Do what a tab asks, and return its new "html", and whether anything "is_busy"."""

    def leave(self, tab: str) -> None:
        """End the runs of a tab that is closed or reloaded."""


def draw(template: str, **values: object) -> str:
    """Fill in a template."""
    return printable(templates.get_template(template).render(values))


def app_for(page: Page) -> Starlette:
    """Return a page as a web app."""
    policy = POLICY if in_notebook() else f"{POLICY}; frame-ancestors 'self'"

    async def guard(request: Request, answer: RequestResponseEndpoint) -> Response:
        if not is_allowed(request.scope["path"], request.headers):
            return PlainTextResponse("This server answers only its own page.", 403)
        response = await answer(request)
        response.headers["Content-Security-Policy"] = policy
        return response

    def on_open(request: Request) -> Response:
        return HTMLResponse(draw("page.html", page=page))

    async def on_update(request: Request) -> Response:
        try:
            return JSONResponse(await run_in_threadpool(page.update, await request.body()))
        except ValidationError:
            return PlainTextResponse("The server cannot read this request. Reload the page.", 400)

    def on_leave(request: Request) -> Response:
        page.leave(request.path_params["tab"])
        return Response()

    routes = [
        Route("/", on_open),
        Route("/update", on_update, methods=["POST"]),
        Route("/leave/{tab}", on_leave, methods=["POST"]),
    ]
    return Starlette(
        routes=routes + page.routes, middleware=[Middleware(BaseHTTPMiddleware, guard)]
    )


def on_colab() -> bool:
    """Return whether this program runs in a Google Colab notebook."""
    return "google.colab" in sys.modules


def is_allowed(path: str, headers: Headers) -> bool:
    """Return whether a request comes from our own page.

    A script on another site can send requests to this machine. The browser then names that site
    as the Origin, or as the Host if the site has pointed its own name at 127.0.0.1.
    """
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/":
        return False
    if on_colab():  # its proxy has a host name of its own, and checks who the user is
        return True
    own_origin = f"http://{headers.get('host')}"
    return settings.is_loopback(own_origin) and headers.get("origin", own_origin) == own_origin


def open_port(port: int | None) -> socket.socket:
    """Return a socket that listens on `port`, or else on the first usual port that is free."""
    for candidate in USUAL_PORTS if port is None else [port]:
        with suppress(OSError, OverflowError):
            return socket.create_server((HOST, candidate))
    wanted = USUAL_PORTS[0] if port is None else port
    raise InputError(f"Port {wanted} is in use or is not allowed. Choose another with --port.")


def serve(page: Page, port: int | None) -> int:
    """Serve a page from a background thread, and return its port once it is ready."""
    listener = open_port(port)
    config = uvicorn.Config(app_for(page), log_config=None, log_level="warning", ws="none")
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
