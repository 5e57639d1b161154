"""Serving a page on this machine alone, to this page alone, and with none of the user's files."""

import re
import sys
from typing import Any

import gradio as gr
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.run.screens import in_notebook

# Of Gradio's own routes, the page needs no others. Some of the rest read or fetch files.
NEEDED = re.compile(r"/gradio_api/(?:queue/\w+|run/\w+|heartbeat/\w+|cancel|info|startup-events)")
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"  # Gradio needs those
CSS = """
.step { margin: .5em 0; padding: .3em .5em; border: 1px solid #8884; border-radius: 6px }
.step.parting { border: 2px solid #e8590c } .step summary { cursor: pointer; opacity: .7 }
.trace { font-size: 13px } #editor textarea { font: 12px/1.4 monospace }
.dark .report, .dark .report * { color: #222 }
"""


def is_allowed(path: str, headers: Headers) -> bool:
    """Another site's script names itself as the Origin; or as the Host, by a trick of DNS."""
    if path.startswith("/gradio_api/") and not NEEDED.fullmatch(path):
        return False
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/":
        return False
    if "google.colab" in sys.modules:  # its proxy has a name of its own, and asks who you are
        return True
    own = f"http://{headers.get('host')}"
    return settings.is_loopback(own) and headers.get("origin", own) == own


def guarded(app: Any) -> Any:
    policy = POLICY if in_notebook() else f"{POLICY}; frame-ancestors 'none'"

    async def serve(scope: dict[str, Any], receive: Any, send: Any) -> None:
        async def with_policy(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = policy
            await send(message)

        if scope["type"] == "lifespan" or is_allowed(scope["path"], Headers(scope=scope)):
            await app(scope, receive, with_policy)
        else:
            await PlainTextResponse("This is for the lab's own page.", 403)(scope, receive, send)

    return serve


def launch(page: gr.Blocks, port: int | None) -> str:
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    try:
        _, address, _ = page.queue(default_concurrency_limit=16).launch(
            server_name="127.0.0.1", server_port=port, share=False, inline=in_notebook(),
            height=900, prevent_thread_lock=True, quiet=True, theme=theme, css=CSS,
            footer_links=[], run_history=False, ssr_mode=False, mcp_server=False, pwa=False,
            enable_monitoring=False, app_kwargs={"middleware": [Middleware(guarded)]},
        )  # fmt: skip
    except (OSError, OverflowError):
        raise InputError(f"Port {port} is taken or wrong. Choose another with --port.") from None
    return str(address)
