"""The model that needs no key: llama.cpp inside this process, behind a random key on loopback."""

import atexit
import hashlib
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openai

from reactloop.base import settings
from reactloop.base.files import replacing
from reactloop.models.base import Message, Model, Reply, Schema
from reactloop.models.compatible import CompatibleModel
from reactloop.models.local import weights
from reactloop.models.local.engine import model_file
from reactloop.models.local.engine import start as start_server
from reactloop.models.providers import Provider

MAX_REPLY_TOKENS = 320
starting = threading.Lock()


@dataclass
class Engine:
    server: Any
    key: str
    saved_prompt: Path
    first_call: bool = True


engines: dict[Path, Engine] = {}
atexit.register(engines.clear)  # stop llama.cpp's threads while the interpreter is whole


class EmbeddedModel(Model):
    observation_chars = 1600  # each character costs a student time

    def __init__(self, source: str, temperature: float) -> None:
        self.source, self.temperature = source or weights.DEFAULT, temperature
        self.name = f"local:{self.source}"

    def __call__(self, messages: list[Message], schemas: list[Schema] | None = None) -> Reply:
        with starting:
            path = model_file(self.source)
            engine = engines[path] = engines.get(path) or start(path)
            first_call, engine.first_call = engine.first_call, False
        url = f"{engine.server.listening_address}/v1"
        model = CompatibleModel(
            Provider("local", url), url, engine.key, self.source, self.temperature
        )
        model.reply_tokens, model.timeout = MAX_REPLY_TOKENS, openai.Timeout(3600)
        # Reading the prompt takes most of a short run, so its state outlives the process.
        # llama.cpp compares tokens, so nothing of a stale state reaches the model.
        if first_call and engine.saved_prompt.exists():
            slot(engine, model, "restore", engine.saved_prompt)
        reply = model(messages)
        if first_call:
            with suppress(OSError), replacing(engine.saved_prompt) as draft:
                slot(engine, model, "save", draft)
        return reply


def slot(engine: Engine, model: CompatibleModel, action: str, file: Path) -> None:
    with suppress(openai.APIError):  # a full disk or a damaged file only costs time
        address = f"{engine.server.listening_address}/slots/0?action={action}"
        model.client.post(address, body={"filename": file.name}, cast_to=object)


def start(path: Path) -> Engine:
    key, folder = secrets.token_hex(16), settings.folder("prompts")
    server = start_server(path, key, slot_save_path=f"{folder}/")
    identity = hashlib.sha256(f"{path.resolve()} {path.stat().st_mtime_ns}".encode()).hexdigest()
    return Engine(server, key, folder / f"{identity[:16]}.bin")
