"""Reading a class's prompt once, and copying its state to each slot that needs it."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from reactloop.models.hosted.completions import Json
from reactloop.models.local.states import SlotStates

# Each edited prompt has a state of its own. SmolLM3 needs 72 KiB for every token.
MAX_STATES = 32
MAX_STATE_BYTES = 1_000_000_000  # for all states together
# A chat template writes these fields of a request into the prompt's text.
TEMPLATE_FIELDS = ("tools", "chat_template_kwargs")


def prompt_of(request: Json, prompt_length: int | None) -> Json | None:
    """Return the part of a request that comes before any question, or None if there is none.

    A prompt's examples look just like a student's own turns. So they count only if the client
    says how many messages its prompt has, as our agents do. Otherwise the system messages count.
    """
    earlier = request.get("messages", [])[:-1]
    if prompt_length is None:
        messages = list(takewhile(lambda message: message.get("role") == "system", earlier))
    else:
        messages = earlier[:prompt_length]
    if not messages:
        return None
    fields = {name: request[name] for name in TEMPLATE_FIELDS if name in request}
    return fields | {"messages": messages}


class SharedPrompts:
    """A folder of saved states, with one file for each prompt that was used lately."""

    def __init__(self, states: SlotStates, folder: Path) -> None:
        self.states = states
        self.folder = folder
        self.files_in_use: set[Path] = set()
        self.file_released = threading.Condition()

    def reset_slot(self, slot: int, prompt: Json | None) -> None:
        """Make a slot hold this prompt, and nothing of the conversation that it held before.

        Of several requests that bring a new prompt together, one reads it and the others wait.
        """
        if prompt is None:
            self.states.erase(slot)
            return
        file = self.file_for(prompt)
        with self.using(file):
            if self.states.restore(slot, file):
                with suppress(OSError):
                    os.utime(file)  # this marks it as used lately
                return
            # A new prompt is mostly an edited one. If the slot starts from the latest prompt,
            # only the text after the edit is read.
            latest = next(iter(self.saved_files()), None)
            if latest is None or not self.states.restore(slot, latest):
                self.states.erase(slot)
            self.states.read_and_save(slot, prompt, file)
        self.delete_oldest()

    def file_for(self, prompt: Json) -> Path:
        """Return the path of a prompt's state. The engine's key keeps two servers' files apart."""
        text = json.dumps([self.states.key, prompt])
        return self.folder / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.bin"

    @contextmanager
    def using(self, file: Path) -> Iterator[None]:
        """Hold a lock on one file, so that a request with another prompt need not wait."""
        with self.file_released:
            self.file_released.wait_for(lambda: file not in self.files_in_use)
            self.files_in_use.add(file)
        try:
            yield
        finally:
            with self.file_released:
                self.files_in_use.remove(file)
                self.file_released.notify_all()

    def saved_files(self) -> dict[Path, os.stat_result]:
        """Return the saved states with their sizes and times. The latest used comes first."""
        found = {}
        for file in self.folder.glob("*.bin"):
            with suppress(FileNotFoundError):  # another thread has just deleted it
                found[file] = file.stat()
        return dict(sorted(found.items(), key=lambda item: -item[1].st_mtime_ns))

    def delete_oldest(self) -> None:
        """Delete the states that are longest unused, until the rest are within both limits."""
        total_bytes = 0
        for count, (file, details) in enumerate(self.saved_files().items(), start=1):
            total_bytes += details.st_size
            is_over_limit = count > MAX_STATES or total_bytes > MAX_STATE_BYTES
            if is_over_limit and count > 1:  # others may be waiting for the latest
                with suppress(OSError):  # Windows refuses while the engine reads the file
                    file.unlink()

    def delete_all(self) -> None:
        """Delete every state, also those of a server that was killed."""
        for file in self.folder.iterdir():
            with suppress(OSError):
                file.unlink()
