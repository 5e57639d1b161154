"""How many runs of one agent work at a time."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reactloop.base import threads
from reactloop.run.events import Event, Listener

PARKED_SECONDS = 2


class Places:
    """A semaphore, but that a stream which nobody reads any more does not keep others out."""

    def __init__(self) -> None:
        self.parked: dict[object, float] = {}  # for each run: since when it waits for its reader
        self.changed = threading.Condition()

    def working(self) -> int:
        return sum(time.monotonic() - since < PARKED_SECONDS for since in self.parked.values())

    @contextmanager
    def taken(self, limit: int, listener: Listener | None) -> Iterator[Listener | None]:
        def parking(event: Event) -> None:
            if listener and run in self.parked:
                self.parked[run] = time.monotonic()
                listener(event)
                with self.changed:
                    self.parked.update({run: math.inf} if run in self.parked else {})

        with self.changed:
            while not self.changed.wait_for(lambda: self.working() < limit, threads.SLICE):
                threads.raise_if_cancelled()
            self.parked[run := object()] = math.inf
        try:
            yield parking if listener else None
        finally:
            with self.changed:
                del self.parked[run]
                self.changed.notify()
