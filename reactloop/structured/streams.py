"""A run as a stream of events.

The run is made in another thread, because a model hands over its text through a callback, which
cannot yield. That thread waits at each event until the reader asks for the next one.
"""

import asyncio
import math
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent import futures
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import Cancelled
from reactloop.run.answer import Answer
from reactloop.run.events import Event, Listener
from reactloop.run.supervision import listening

STREAMED_KINDS = ("text", "call", "observation")  # "answer" is added when the run has ended


def run_and_send(run: Callable[[], Answer], send: Listener) -> Answer:
    """Make a run, and send on the events that a stream has."""

    def listener(event: Event) -> None:
        if event.kind in STREAMED_KINDS:
            with suppress(Cancelled):  # the run itself checks for that, before it acts
                send(event)

    with listening(listener):
        return run()


class Inbox:
    """What a run sends to the reader's thread: events, and hooks such as `approve` to run there."""

    def __init__(self) -> None:
        # Each item comes with the Work that its sender waits for. None says that the run has ended.
        self.items: SimpleQueue[tuple[Event | threads.Job, threads.Work] | None] = SimpleQueue()
        self.reader = threads.caller_thread()
        self.closed = threading.Event()

    def send_event(self, event: Event) -> None:
        """Hand over an event, and wait until the reader asks for the next."""
        self.send(event, threads.Work(None))

    def send_hook(self, hook: threads.Job) -> Any:
        """Have the reader's thread run a hook, and return its result."""
        work, job = threads.as_work(hook, math.inf, self.reader)
        return self.send(job, work)

    def send(self, item: Event | threads.Job, work: threads.Work) -> Any:
        """Put an item into the inbox, and wait until the reader has dealt with it."""
        self.items.put((item, work))
        if self.closed.is_set():  # a thread that a tool started may outlive the stream
            raise Cancelled
        return threads.result_of(work)

    def events(self) -> Iterator[Event]:
        """Yield each event and run each hook, until the run has ended."""
        while True:
            try:
                sent = self.items.get(timeout=threads.SLICE)
            except Empty:
                continue
            if sent is None:
                return
            item, work = sent
            if isinstance(item, Event):
                yield item
                work.future.set_result(None)
            elif not work.was_cancelled:  # its sender may have timed out meanwhile
                threads.run_into(work.future, item)

    def close(self) -> None:
        """Let nobody wait for the reader any more."""
        self.closed.set()
        while not self.items.empty():
            sent = self.items.get()
            if sent:
                sent[1].cancel()


def events(run: Callable[[], Answer]) -> Iterator[Event]:
    """Yield a run's events. Closing the generator cancels the run."""
    inbox = Inbox()
    job = partial(run_and_send, run, inbox.send_event)
    work = threads.start(job, caller=replace(inbox.reader, run=inbox.send_hook))
    work.future.add_done_callback(lambda future: inbox.items.put(None))
    try:
        yield from inbox.events()
    finally:
        work.cancel()
        inbox.close()
        futures.wait([work.future], threads.WIND_UP_SECONDS)
    answer = work.future.result()
    yield Event("answer", answer.text, answer=answer)


async def awaited_events(run: Callable[[], Answer]) -> AsyncIterator[Event]:
    """Yield a run's events to async code. Closing or cancelling the generator cancels the run."""
    inbox: asyncio.Queue[Event | None] = asyncio.Queue()

    async def hand_over(event: Event) -> None:
        inbox.put_nowait(event)
        await inbox.join()  # until task_done() below

    def send(event: Event) -> None:
        threads.resolve(hand_over(event))

    work = threads.start_from_loop(partial(run_and_send, run, send))
    ended = asyncio.wrap_future(work.future)
    ended.add_done_callback(lambda future: inbox.put_nowait(None))
    try:
        while event := await inbox.get():
            yield event
            inbox.task_done()
    finally:
        ended.cancel()
        await threads.cancel_and_wait(work)
    answer = work.future.result()
    yield Event("answer", answer.text, answer=answer)
