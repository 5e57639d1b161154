"""`reactloop serve`: the embedded model as an OpenAI-compatible endpoint."""

import errno
import os
import re
import secrets
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.models.local import engine, pinned
from reactloop.models.local.embedded import PROVIDER, EmbeddedModel
from reactloop.models.local.seating import Seats, handler_for

MAX_STUDENTS = 64
REPLY_TOKENS = 1024  # for a client that sets no limit. One that sets a limit is obeyed


class Listener(ThreadingHTTPServer):
    request_queue_size = 256
    allow_reuse_address = sys.platform != "win32"  # there, it would share a port that is taken


def serve(name: str | None, host: str, port: int, key: str | None, students: int) -> None:
    """Runs until Ctrl-C. `name` is as in REACT_MODEL, with or without `local:`."""
    if not name and settings.get("REACT_MODEL").startswith("local:"):
        name = settings.get("REACT_MODEL")
    source = re.sub("^local(:|$)", "", name or "") or pinned.DEFAULT
    if "/" not in source and not source.lower().endswith(".gguf"):
        raise InputError(f"serve runs an embedded model, not {source}. Give OWNER/REPO or a .gguf.")
    key = f"key-{secrets.token_hex(12)}" if key is None else key
    if not re.fullmatch(r"[\w.~+/=-]+", key, re.ASCII):
        raise InputError("Give --key letters, digits and dashes, or leave it out for a random one.")
    if not 1 <= students <= MAX_STUDENTS:
        raise InputError(f"--students is {students}. Make it a number from 1 to {MAX_STUDENTS}.")
    listener = listen(host, port)  # before the download and the loading
    server = engine.start(
        engine.model_file(source), key, model_alias={source}, n_predict=REPLY_TOKENS,
        n_parallel=students, n_ctx=students * engine.CONTEXT_TOKENS, kv_unified=False,
        cache_idle_slots=False, cache_ram_mib=0, endpoint_slots=False,  # which shows others' text
    )  # fmt: skip
    listener.RequestHandlerClass = handler_for(server.listening_address, key, Seats(students))
    shown = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    address = f"http://{shown}:{listener.server_port}"
    print(
        f"# Serving {source} until Ctrl-C. Put these lines in .env:",
        f"OPENAI_BASE_URL={address}/v1",
        f"OPENAI_API_KEY={key}",
        f"REACT_MODEL=openai:{os.path.basename(source)}",
        "REACT_MODEL_TIMEOUT=900",
        f"REACT_REPLY_TOKENS={PROVIDER.reply_tokens}",
        f"REACT_OBSERVATION_CHARS={EmbeddedModel.observation_chars}",
        sep="\n",
        flush=True,
    )
    listener.serve_forever()


def listen(host: str, port: int) -> Listener:
    Listener.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return Listener((host, port), BaseHTTPRequestHandler)
    except (OSError, OverflowError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        raise InputError(
            f"Port {port} is taken. Stop the program that uses it, or choose another with --port."
            if taken
            else f"Cannot listen on {host}, port {port}: {error}. Correct --host or --port."
        ) from None
