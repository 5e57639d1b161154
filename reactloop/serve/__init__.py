"""`reactloop serve`: the embedded model as an OpenAI-compatible endpoint for a class.

A request comes to proxy.py. There it gets a slot that has already read its prompt (slots.py), and
then it goes on to the engine.
"""

import os
import re
import secrets
import socket

from reactloop.base import settings
from reactloop.base.errors import InputError
from reactloop.models.local import pinned, weights
from reactloop.models.local.embedded import EmbeddedModel
from reactloop.models.local.engine import CONTEXT_TOKENS, PROVIDER, Engine
from reactloop.serve.proxy import Proxy
from reactloop.serve.slots import SharedPrompts, SlotPool

MAX_STUDENTS = 64
REPLY_TOKENS = 1024  # for a client that sets no limit of its own


def serve(name: str | None, host: str, port: int, key: str | None, students: int) -> None:
    """Serve a model until Ctrl-C. `name` is as in REACT_MODEL, with or without `local:`."""
    source = source_of(name)
    class_key = f"key-{secrets.token_hex(12)}" if key is None else key
    if not re.fullmatch(r"[\w.~+/=-]+", class_key, re.ASCII):
        raise InputError("Give --key letters, digits and dashes, or leave it out for a random one.")
    if not 1 <= students <= MAX_STUDENTS:
        raise InputError(f"--students is {students}. Make it a number from 1 to {MAX_STUDENTS}.")

    with Proxy(host, port) as proxy:  # first, so that a taken port is told before any download
        proxy.engine = Engine(
            source,
            settings.folder("served-prompts"),
            model_alias={source},
            n_predict=REPLY_TOKENS,
            n_parallel=students,
            n_ctx=students * CONTEXT_TOKENS,
            kv_unified=False,  # each slot has a context of its own
            cache_idle_slots=False,  # the proxy alone decides what a slot holds
            cache_ram_mib=0,
            endpoint_slots=False,  # that page would show every slot's text
        )
        proxy.class_key = class_key
        proxy.slots = SlotPool(students)
        proxy.prompts = SharedPrompts(proxy.engine)
        proxy.prompts.delete_all()
        print_settings(source, f"http://{public_name(host)}:{proxy.server_port}", class_key)
        try:
            proxy.serve_forever()
        finally:
            proxy.prompts.delete_all()


def source_of(name: str | None) -> str:
    """Return FILE.gguf or OWNER/REPO for the model that was named, or else for REACT_MODEL's."""
    if not name and settings.get("REACT_MODEL").startswith("local:"):
        name = settings.get("REACT_MODEL")
    source = re.sub("^local(:|$)", "", name or "") or pinned.DEFAULT
    if "/" not in source and not weights.is_file_name(source):
        raise InputError(f"serve runs an embedded model, not {source}. Give OWNER/REPO or a .gguf.")
    return source


def public_name(host: str) -> str:
    """Return the host as a student writes it in an address."""
    if host in ("0.0.0.0", "::"):  # these mean every address of this machine
        return socket.gethostname()
    if ":" in host:
        return f"[{host}]"
    return host


def print_settings(source: str, address: str, key: str) -> None:
    """Print the lines that each student puts in .env."""
    lines = [
        f"# Serving {source} until Ctrl-C. Put these lines in .env:",
        f"OPENAI_BASE_URL={address}/v1",
        f"OPENAI_API_KEY={key}",
        f"REACT_MODEL=openai:{os.path.basename(source)}",
        "REACT_MODEL_TIMEOUT=900",
        f"REACT_REPLY_TOKENS={PROVIDER.reply_tokens}",
        f"REACT_OBSERVATION_CHARS={EmbeddedModel.observation_chars}",
    ]
    print("\n".join(lines), flush=True)
