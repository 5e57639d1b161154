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

from reactloop.base import settings, threads
from reactloop.base.files import replacing
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.progress import progress_bar
from reactloop.models.hosted.compatible import CompatibleModel
from reactloop.models.local import engine, pinned, weights
from reactloop.models.protocol import Model, OnText
from reactloop.models.providers import Provider

PROVIDER = Provider("local", "", reply_tokens=320, seconds=3600)


@dataclass
class Loaded:
    server: Any
    key: str
    saved_prompt: Path
    is_prepared: bool = False


in_memory: dict[str, Loaded] = {}
loading = threading.RLock()
atexit.register(in_memory.clear)  # stop llama.cpp's threads while the interpreter is whole


class EmbeddedModel(Model):
    observation_chars = 1600  # each character costs a student time

    def __init__(self, source: str, temperature: float) -> None:
        self.address, self.temperature = source or pinned.DEFAULT, temperature
        self.name = f"local:{self.address}"

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        return self.client(load(self.address))(messages, None, on_text)

    def delay(self) -> str:
        if self.address.lower().endswith(".gguf") or weights.file_of(self.address).exists():
            return "" if in_memory else "The model is loading…"
        return "The model is downloading, once. The terminal shows how far it is…"

    def for_openai(self) -> tuple[str, str, str]:
        return self.client(load(self.address)).for_openai()

    def client(self, loaded: Loaded) -> CompatibleModel:
        url = f"{loaded.server.listening_address}/v1"
        return CompatibleModel(PROVIDER, url, loaded.key, self.address, self.temperature)

    def prepare(self, prompt: list[Message]) -> None:
        """Reading the prompt takes most of a short run, so its state outlives the process.

        It is read and saved alone, before the question is asked. llama.cpp compares tokens, so
        nothing of a stale state reaches the model.
        """
        with loading:
            if (loaded := load(self.address)).is_prepared:
                return
            loaded.is_prepared = True
            client, address = self.client(loaded).client, loaded.server.listening_address

            def slot(action: str, file: Path) -> None:
                body = {"filename": file.name}
                client.post(f"{address}/slots/0?action={action}", body=body, cast_to=object)

            with suppress(openai.APIError):  # no file yet, or a damaged one, only costs time
                slot("restore", loaded.saved_prompt)
            with suppress(openai.APIError, OSError), replacing(loaded.saved_prompt) as draft:
                read_ahead(client, [*prompt, {"role": "user", "content": ""}])
                slot("save", draft)


def read_ahead(client: openai.OpenAI, messages: list[Message]) -> None:
    body = {"messages": messages, "max_tokens": 1, "stream": True, "return_progress": True}
    with progress_bar("Reading the prompt") as show, client.post(
        "/chat/completions", body=body, cast_to=object, options={"timeout": PROVIDER.seconds},
        stream=True, stream_cls=openai.Stream[dict[str, Any]],
    ) as chunks:  # fmt: skip
        for chunk in chunks:
            threads.raise_if_cancelled()
            if progress := chunk.get("prompt_progress"):
                show(progress["processed"], progress["total"])


def load(source: str) -> Loaded:
    with loading:
        if source not in in_memory:
            path = engine.model_file(source)
            key, folder = secrets.token_hex(16), settings.folder("prompts")
            server = engine.start(
                path, key, slot_save_path=f"{folder}/", n_predict=PROVIDER.reply_tokens
            )
            name = hashlib.sha256(f"{path.resolve()} {path.stat().st_mtime_ns}".encode())
            in_memory[source] = Loaded(server, key, folder / f"{name.hexdigest()[:16]}.bin")
        return in_memory[source]
