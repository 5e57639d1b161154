"""The model that needs no key: llama.cpp inside this process, behind a random key on loopback."""

import atexit
import hashlib
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path

from reactloop.base import settings
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.progress import progress_bar
from reactloop.models.hosted.compatible import CompatibleModel
from reactloop.models.local import engine, pinned, weights
from reactloop.models.local.states import SlotStates
from reactloop.models.protocol import Model, OnText
from reactloop.models.providers import Provider

PROVIDER = Provider("local", "", reply_tokens=320, seconds=3600)
SLOT = 0


@dataclass
class LoadedModel:
    """A model that is in memory, and the file that keeps the state of its prompt."""

    server: engine.Server
    key: str
    saved_prompt: Path
    has_read_prompt: bool = False


in_memory: dict[str, LoadedModel] = {}  # by FILE.gguf or OWNER/REPO
loading_lock = threading.RLock()
atexit.register(in_memory.clear)  # stop llama.cpp's threads before Python begins to shut down


class EmbeddedModel(Model):
    """A model that runs in this process. It is downloaded and loaded when it is first needed."""

    observation_chars = 1600  # each character costs a student time

    def __init__(self, source: str, temperature: float) -> None:
        self.address = source or pinned.DEFAULT
        self.temperature = temperature
        self.name = f"local:{self.address}"

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return the model's reply. It takes no native tools, so `schemas` is not used."""
        return self.client()(messages, None, on_text)

    def prepare(self, prompt: list[Message]) -> None:
        """Load the model, and have it read the prompt, unless this process has done so already.

        Reading the prompt takes most of a short run, so its state is saved for the next process.
        The prompt is read alone, so that the file holds no question.
        """
        with loading_lock:
            loaded = load(self.address)
            if loaded.has_read_prompt:
                return
            states = SlotStates(loaded.server.listening_address, loaded.key)
            states.restore(SLOT, loaded.saved_prompt)
            with progress_bar("Reading the prompt") as show:
                states.read_and_save(SLOT, {"messages": prompt}, loaded.saved_prompt, show)
            loaded.has_read_prompt = True

    def delay(self) -> str:
        """Return which of its three waits the model is in, or "" if it is ready."""
        loaded = in_memory.get(self.address)
        if loaded:
            return "" if loaded.has_read_prompt else "The model is reading the prompt…"
        if weights.is_file_name(self.address) or weights.file_of(self.address).exists():
            return "The model is loading…"
        return "The model is downloading. This happens once, and the terminal shows the progress…"

    def for_openai(self) -> tuple[str, str, str]:
        """Load the model, and return the address, key and name of its server."""
        return self.client().for_openai()

    def client(self) -> CompatibleModel:
        """Load the model, and return a client for its server."""
        loaded = load(self.address)
        url = f"{loaded.server.listening_address}/v1"
        return CompatibleModel(PROVIDER, url, loaded.key, self.address, self.temperature)


def load(source: str) -> LoadedModel:
    """Return the model for FILE.gguf or OWNER/REPO. Each model is loaded once in a process."""
    with loading_lock:
        if source not in in_memory:
            path = engine.model_file(source)
            key = secrets.token_hex(16)
            folder = settings.folder("prompts")
            server = engine.start(
                path, key, slot_save_path=f"{folder}/", n_predict=PROVIDER.reply_tokens
            )
            # A state fits only the very file that it was made with.
            identity = hashlib.sha256(f"{path.resolve()} {path.stat().st_mtime_ns}".encode())
            in_memory[source] = LoadedModel(
                server, key, folder / f"{identity.hexdigest()[:16]}.bin"
            )
        return in_memory[source]
