"""The bridge under `stream`, `astream` and `arun`: a run in one thread, its reader in another.

A model hands over its text through a callback, which cannot yield. So the run gets a thread of its
own. It puts each event into the reader's inbox, and waits until the reader asks for the next.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import Cancelled
from reactloop.run.answer import Answer
from reactloop.run.trace import Event, listening

WIND_UP_SECONDS = 2  # how long a cancelled run is given to notice it, and to end


class LoopInbox:
    """An inbox that any thread can put into, and that async code reads."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.items: asyncio.Queue[Any] = asyncio.Queue()

    def put(self, item: object) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self.loop.call_soon_threadsafe(self.items.put_nowait, item)


def streamed(run: Callable[[], Answer], inbox: threads.Inbox | LoopInbox) -> Answer:
    """Make a run, and put the events that a stream has into the inbox."""

    def send(event: Event) -> None:
        if event.kind in ("text", "call", "observation"):
            taken = threads.Work(threads.origin())
            inbox.put(event)
            inbox.put(partial(taken.future.set_result, None))  # an errand, run after the event
            with suppress(Cancelled):  # the run itself checks for that, before it acts
                threads.wait(taken)

    with listening(send):
        return run()


def events(run: Callable[[], Answer]) -> Iterator[Event]:
    """Yield a run's events. Closing the generator cancels the run."""
    inbox: threads.Inbox = SimpleQueue()
    work = threads.delegate(partial(streamed, run, inbox), inbox=inbox)
    try:
        yield from threads.arrivals(work)
    finally:
        futures.wait([work.future], WIND_UP_SECONDS)
    yield last_event(work)


async def awaited_events(run: Callable[[], Answer], is_live: bool = True) -> AsyncIterator[Event]:
    """Do `events` for async code. If it is not live, the only event is the answer."""
    inbox = LoopInbox()
    job = partial(streamed, run, inbox) if is_live else run
    work = threads.delegate(job, inbox=inbox, loop=inbox.loop)
    try:
        while item := await inbox.items.get():
            for event in threads.dealt_with(item):
                yield event
    finally:
        work.cancel()
        if not work.future.done():
            await asyncio.to_thread(futures.wait, [work.future], WIND_UP_SECONDS)
    yield last_event(work)


def last_event(work: threads.Work) -> Event:
    """Return the event for a finished run's answer, or raise the run's error."""
    answer = work.future.result()
    return Event("answer", answer.text, answer=answer)
