"""Giving each of a class's conversations a slot of its own, which has already read its prompt.

Left to itself, llama.cpp takes the slot whose text begins most alike. A class shares one long
prompt, so each student would overwrite the last one's history, and every step would read it again.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from reactloop.base.cached import short_hash
from reactloop.base.messages import Message
from reactloop.models.hosted.connection import Json
from reactloop.models.local.engine import Engine

# Each edited prompt has a state of its own. SmolLM3 needs 72 KiB for every token.
MAX_STATES = 32
MAX_STATE_BYTES = 1_000_000_000  # for all states together
# A chat template writes these fields of a request into the prompt's text.
TEMPLATE_FIELDS = ("tools", "chat_template_kwargs")


class SlotPool:
    """All the slots. Each serves one request at a time, and further requests wait."""

    def __init__(self, count: int) -> None:
        # The messages that each free slot holds. The slot that is longest unused comes first.
        self.free: dict[int, list[Message]] = {slot: [] for slot in range(count)}
        self.slot_freed = threading.Condition()

    @contextmanager
    def take(self, messages: list[Message]) -> Iterator[tuple[int, bool]]:
        """Hold a slot for a request. Yield its number, and whether the conversation is new to it.

        The request gets the slot that holds its conversation, or else the longest unused slot.
        """
        with self.slot_freed:
            self.slot_freed.wait_for(lambda: self.free)
            own = [
                (len(held), slot)
                for slot, held in self.free.items()
                if 0 < len(held) < len(messages) and messages[: len(held)] == held
            ]
            slot = max(own)[1] if own else next(iter(self.free))
            del self.free[slot]
        try:
            yield slot, not own
        finally:
            with self.slot_freed:
                self.free[slot] = messages
                self.slot_freed.notify()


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
    """The saved states of the prompts that were used lately, with one file for each."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.sizes: dict[Path, int] = {}  # the file that is longest unused comes first
        self.sizes_lock = threading.Lock()
        self.file_locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)
        self.latest = engine.folder / "none.bin"

    def reset_slot(self, slot: int, prompt: Json | None) -> None:
        """Make a slot hold this prompt, and nothing of the conversation that it held before.

        Of several requests that bring a new prompt together, one reads it and the others wait.
        """
        engine = self.engine
        engine.act_on_slot(slot, "erase")
        if prompt is None:
            return
        file = engine.folder / f"{short_hash([engine.key, prompt])}.bin"  # no two servers share it
        with self.file_locks[file]:
            if not engine.restore(slot, file):
                # A new prompt is mostly an edited one. If the slot starts from the latest prompt,
                # only the text after the edit is read.
                engine.restore(slot, self.latest)
                engine.read_and_save(slot, prompt, file)
        with suppress(OSError):  # it could not be saved, or Windows will not delete an open file
            self.mark_as_used(file)

    def mark_as_used(self, file: Path) -> None:
        """Make a state the latest, and delete the longest unused until both limits are met."""
        with self.sizes_lock:
            self.sizes.pop(file, None)
            self.sizes[file] = file.stat().st_size
            self.latest = file
            for oldest in list(self.sizes)[:-1]:
                if len(self.sizes) > MAX_STATES or sum(self.sizes.values()) > MAX_STATE_BYTES:
                    oldest.unlink(missing_ok=True)
                    del self.sizes[oldest]

    def delete_all(self) -> None:
        """Delete every state, also those of a server that was killed."""
        for file in self.engine.folder.iterdir():
            with suppress(OSError):
                file.unlink()
