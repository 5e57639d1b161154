"""The model that needs no key: llama.cpp inside this process, behind a random key on loopback."""

import atexit
import hashlib
import threading

from reactloop.base import settings
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.progress import progress_bar
from reactloop.models.hosted.compatible import CompatibleModel
from reactloop.models.local import pinned, weights
from reactloop.models.local.engine import PROVIDER, Engine
from reactloop.models.protocol import Model, OnText

SLOT = 0

# Each model is loaded once in a process. Both of these know it by FILE.gguf or OWNER/REPO.
engines: dict[str, Engine] = {}
have_read_prompt: set[str] = set()
loading_lock = threading.RLock()
atexit.register(engines.clear)  # stop llama.cpp's threads before Python begins to shut down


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
            if self.address in have_read_prompt:
                return
            engine = self.load()
            # A state fits only the very file that it was made with.
            identity = f"{engine.path.resolve()} {engine.path.stat().st_mtime_ns}"
            file = engine.folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.bin"
            engine.restore(SLOT, file)
            with progress_bar("Reading the prompt") as show:
                engine.read_and_save(SLOT, {"messages": prompt}, file, show)
            have_read_prompt.add(self.address)

    def delay(self) -> str:
        """Return which of its three waits the model is in, or "" if it is ready."""
        if self.address in have_read_prompt:
            return ""
        if self.address in engines:
            return "The model is reading the prompt…"
        if weights.file_of(self.address).exists():
            return "The model is loading…"
        return "The model is downloading. This happens once, and the terminal shows the progress…"

    def for_openai(self) -> tuple[str, str, str]:
        """Load the model, and return the address, key and name of its server."""
        return self.client().for_openai()

    def client(self) -> CompatibleModel:
        """Load the model, and return a client for its server."""
        engine = self.load()
        url = f"{engine.address}/v1"
        return CompatibleModel(PROVIDER, url, engine.key, self.address, self.temperature)

    def load(self) -> Engine:
        """Return the model's engine, and start it if this process has not done so yet."""
        with loading_lock:
            if self.address not in engines:
                folder = settings.folder("prompts")
                engines[self.address] = Engine(
                    self.address, folder, n_predict=PROVIDER.reply_tokens
                )
            return engines[self.address]
