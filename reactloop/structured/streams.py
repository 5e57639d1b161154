"""A run as a stream of events. It is made in another thread, which waits while each is in use."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import Cancelled
from reactloop.base.notes import assigned
from reactloop.run.answer import Answer
from reactloop.run.events import Event, Listener

AHEAD_OF_THE_ANSWER = ("text", "call", "observation")
Runner = Callable[..., Answer]  # it takes a `listener`


def listening(hand_over: Callable[[Event], object]) -> Listener:
    def listener(event: Event) -> None:
        if event.kind in AHEAD_OF_THE_ANSWER:
            with suppress(Cancelled):  # the run itself asks whether it was left, before it acts
                hand_over(event)

    return listener


def events(run: Runner) -> Iterator[Event]:
    # Each event; and each hook, such as `approve`, which must be called in this thread.
    inbox: SimpleQueue[tuple[Event | threads.Job, futures.Future[Any]] | None] = SimpleQueue()

    def hand_over(item: Event | threads.Job) -> Any:
        errand = threads.Work(None)
        inbox.put((item, errand.future))
        return threads.result_of(errand)

    def call_here(job: threads.Job) -> Any:
        context = copy_context()  # a tool must still know its run, and that run's `approve`
        context.run(threads.home.set, above)
        return hand_over(partial(context.run, job))

    above = threads.home.get()
    with assigned(threads.home, replace(above, call=call_here)):
        work = threads.start(lambda: run(listener=listening(hand_over)))
    work.future.add_done_callback(lambda _: inbox.put(None))
    try:
        while not (work.future.done() and inbox.empty()):
            with suppress(Empty):
                match inbox.get(timeout=threads.SLICE):
                    case Event() as event, taken:
                        yield event
                        taken.set_result(None)
                    case job, done if callable(job):
                        threads.fill(done, job)
    finally:
        work.cancel()
        futures.wait([work.future], 1)  # so that its place is free for the next run
    answer = work.future.result()
    yield Event("answer", answer.text, answer=answer)


async def awaited_events(run: Runner) -> AsyncIterator[Event]:
    inbox: asyncio.Queue[Event | None] = asyncio.Queue()

    async def hand_over(event: Event) -> None:
        inbox.put_nowait(event)
        await inbox.join()

    listener = listening(lambda event: threads.resolve(hand_over(event)))
    task = asyncio.create_task(threads.in_thread(lambda: run(listener=listener)))
    task.add_done_callback(lambda _: inbox.put_nowait(None))
    try:
        while event := await inbox.get():
            yield event
            inbox.task_done()
    finally:
        task.cancel()
    yield Event("answer", task.result().text, answer=task.result())
