"""`reactloop serve`: the embedded model as an OpenAI-compatible endpoint."""

import errno
import os
import re
import secrets
import socket
import time

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.models.local import engine, pinned
from reactloop.models.local.embedded import PROVIDER, EmbeddedModel

AT_ONCE = 4  # requests. Others wait their turn
REPLY_TOKENS = 1024  # for a client that sets no limit, so that one student cannot hold up a class


def serve(name: str | None, host: str, port: int, key: str | None) -> None:
    """Runs until Ctrl-C. `name` is as in REACT_MODEL, with or without `local:`."""
    if not name and settings.get("REACT_MODEL").startswith("local:"):
        name = settings.get("REACT_MODEL")
    source = re.sub("^local(:|$)", "", name or "") or pinned.DEFAULT
    if "/" not in source and not source.lower().endswith(".gguf"):
        raise InputError(f"serve runs an embedded model, not {source}. Give OWNER/REPO or a .gguf.")
    key = f"key-{secrets.token_hex(12)}" if key is None else key
    if not re.fullmatch(r"[\w.~+/=-]+", key, re.ASCII):
        raise InputError("Give --key letters, digits and dashes, or leave it out for a random one.")
    check_port(host, port)
    server = engine.start(
        engine.model_file(source), key, hostnames=[host], port=port, model_alias={source},
        n_parallel=AT_ONCE, kv_unified=True, n_ctx=2 * engine.CONTEXT_TOKENS,
        n_predict=REPLY_TOKENS, endpoint_slots=False,  # which would show others' requests
    )  # fmt: skip
    address = server.listening_address
    if host in ("0.0.0.0", "::"):  # no client can use these
        address = f"http://{socket.gethostname()}:{address.rpartition(':')[2]}"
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
    while True:
        time.sleep(1)


def check_port(host: str, port: int) -> None:
    """Before the download and the loading, after which llama.cpp would only say that it failed."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        raise InputError(
            f"Port {port} is taken. Stop the program that uses it, or choose another with --port."
            if taken
            else f"Cannot listen on {host}, port {port}: {error}. Correct --host or --port."
        ) from None
