"""Giving each of a class's conversations a slot of its own in the engine.

Left to itself, llama.cpp takes the slot whose text begins most alike. A class shares one long
prompt, so each student would overwrite the last one's history, and every step would read it again.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from reactloop.base.messages import Message


@dataclass
class Slot:
    """One of the engine's slots, and the conversation that it holds."""

    number: int
    messages: list[Message] = field(default_factory=list)  # of its last request
    last_used: float = 0
    is_busy: bool = False

    def is_continued_by(self, messages: list[Message]) -> bool:
        """Return whether a request is a later step of the conversation in this slot."""
        held = len(self.messages)
        return 0 < held < len(messages) and messages[:held] == self.messages


class SlotPool:
    """All the slots. Each serves one request at a time, and further requests wait."""

    def __init__(self, count: int) -> None:
        self.slots = [Slot(number) for number in range(count)]
        self.slot_freed = threading.Condition()

    @contextmanager
    def take(self, messages: list[Message]) -> Iterator[tuple[int, bool]]:
        """Hold a slot for a request. Yield its number, and whether the conversation is new to it.

        The request gets the slot that holds its conversation, or else the longest unused slot.
        """
        with self.slot_freed:
            free = self.slot_freed.wait_for(self.free_slots)
            own = [slot for slot in free if slot.is_continued_by(messages)]
            if own:
                chosen = max(own, key=lambda slot: len(slot.messages))
            else:
                chosen = min(free, key=lambda slot: slot.last_used)
            chosen.messages = messages
            chosen.is_busy = True
        try:
            yield chosen.number, not own
        finally:
            with self.slot_freed:
                chosen.last_used = time.monotonic()
                chosen.is_busy = False
                self.slot_freed.notify()

    def free_slots(self) -> list[Slot]:
        """Return the slots that are not serving a request."""
        return [slot for slot in self.slots if not slot.is_busy]
