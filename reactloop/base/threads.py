"""Run work in a thread with a deadline, cancel it, and call async functions from plain code.

Python cannot kill a thread. So cancelled work is only marked: we stop waiting for it, and our own
code checks the mark with `raise_if_cancelled` before it asks a model or starts a tool.

A thread that waits for work is not idle. The work can put an errand into its inbox, such as a
sub-agent's call of `approve`, which must run in the thread that called the agent.
"""

import asyncio
import inspect
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from reactloop.base.errors import Cancelled
from reactloop.base.notes import assigned

Job = Callable[[], Any]
Inbox = SimpleQueue[Any]  # of errands, of a stream's events, and of a None when work has ended
SLICE = 0.1  # seconds. We wait in slices, since on Windows Ctrl-C cannot interrupt a wait


class Origin(NamedTuple):
    """What is known of the thread that called the agent."""

    is_foreign: bool  # it is neither the main thread nor one of ours
    waits_for: "Work | None" = None  # None: this code runs in that thread
    loop: asyncio.AbstractEventLoop | None = None  # its event loop, under arun and astream
    depth: int = 0  # how many coroutines wait for this code. Each one blocks its event loop


class Work:
    """A job that has a deadline and can be cancelled. `future` gets its result."""

    def __init__(self, origin: Origin, seconds: float = math.inf, inbox: Any = None) -> None:
        self.origin = origin
        self.outer = current_work.get()  # cancelling that work cancels this one too
        self.deadline = time.monotonic() + seconds
        self.pauses = 0
        self.was_cancelled = False
        self.inbox: Inbox = inbox or SimpleQueue()
        self.future: futures.Future[Any] = futures.Future()
        self.future.add_done_callback(lambda future: self.inbox.put(None))
        self.context = copy_context()
        self.context.run(current_work.set, self)

    @property
    def is_overdue(self) -> bool:
        """Whether it was cancelled, or is still running after its deadline."""
        is_late = time.monotonic() > self.deadline and not self.future.done()
        return self.was_cancelled or (is_late and not self.pauses)

    def cancel(self) -> None:
        """Mark it as cancelled, unless it has ended already."""
        if not self.future.done():
            self.was_cancelled = True

    def run(self, job: Job) -> None:
        """Run the job with its maker's context variables, and keep its result or its error."""
        if self.future.set_running_or_notify_cancel():
            try:
                self.future.set_result(self.context.run(job))
            except BaseException as error:
                self.future.set_exception(error)

    def start(self, job: Job) -> "Work":
        """Run the job in a daemon thread, which does not keep the program from ending."""
        threading.Thread(target=self.run, args=[job], daemon=True).start()
        return self


current_work: ContextVar[Work | None] = ContextVar("current_work", default=None)


def origin() -> Origin:
    """Return what is known of the thread that called the agent."""
    work = current_work.get()
    if work:
        return work.origin
    return Origin(is_foreign=threading.current_thread() is not threading.main_thread())


# Deadlines and cancellation


def enclosing_work() -> Iterator[Work]:
    """Yield the current work, then the work that started it, and so on."""
    work = current_work.get()
    while work:
        yield work
        work = work.outer


def is_cancelled() -> bool:
    """Return whether the current work was cancelled, or its time is up."""
    return any(work.is_overdue for work in enclosing_work())


def raise_if_cancelled() -> None:
    """Raise Cancelled if the current work was cancelled, or its time is up."""
    if is_cancelled():
        raise Cancelled


def sleep(seconds: float) -> None:
    """Sleep, but raise Cancelled as soon as the current work is cancelled."""
    wait(Work(origin(), seconds))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Give a block a deadline, after which each wait in it raises Cancelled.

    An error in the block cancels all the work that the block started.
    """
    work = Work(origin(), seconds)
    try:
        with assigned(current_work, work):
            yield
        work.future.set_result(None)
    finally:
        work.cancel()


@contextmanager
def deadlines_paused() -> Iterator[None]:
    """Add a block's time, such as a wait for a person, to every deadline around it."""
    paused = [work for work in enclosing_work() if not work.is_overdue]
    began = time.monotonic()
    for work in paused:
        work.pauses += 1
    try:
        yield
    finally:
        for work in paused:
            work.deadline += time.monotonic() - began
            work.pauses -= 1


# Starting work, and waiting for it


def start(job: Job, seconds: float = math.inf) -> Work:
    """Start a job in a thread of our own, as the pages and an evaluation do for each run."""
    return Work(origin()._replace(is_foreign=False), seconds).start(job)


def delegate(job: Job, seconds: float = math.inf, inbox: Any = None, **known: Any) -> Work:
    """Start a job that this thread will wait for, so that the job can hand it errands.

    Jobs that run at the same time share an `inbox`. `known` sets fields of the job's Origin.
    """
    work = Work(origin()._replace(**known), seconds, inbox)
    work.origin = work.origin._replace(waits_for=work.origin.waits_for or work)
    return work.start(job)


def arrivals(work: Work) -> Iterator[Any]:
    """Run the errands of some work and yield its events, until it has ended or is overdue.

    Whatever ends this early, also Ctrl-C or our own deadline, cancels the work.
    """
    try:
        while not (work.is_overdue or (work.future.done() and work.inbox.empty())):
            raise_if_cancelled()
            with suppress(Empty):
                yield from dealt_with(work.inbox.get(timeout=SLICE))
    finally:
        work.cancel()


def dealt_with(item: Any) -> Iterator[Any]:
    """Run an inbox's item if it is an errand, and yield it if it is an event."""
    if callable(item):
        item()
    elif item:
        yield item


def wait(work: Work) -> bool:
    """Wait for work to end. Return False if its time ran out first."""
    list(arrivals(work))
    return not work.was_cancelled


def result_of(work: Work) -> Any:
    """Wait for work, and return its result or raise its error. Raise Cancelled if it is overdue."""
    if not wait(work):
        raise Cancelled
    return work.future.result()


# The way back to the thread that called the agent


def in_caller_thread(job: Job) -> Any:
    """Run a job in the thread that called the agent, and return its result."""
    here = origin()
    if here.waits_for is None:
        return job()
    depth = here.depth + 1 if here.loop else here.depth  # the job will block that loop
    errand = Work(Origin(here.is_foreign, depth=depth))
    here.waits_for.inbox.put(partial(errand.run, job))
    # A thread that a tool started may outlive the tool. Then nobody reads the inbox any more.
    either = [errand.future, here.waits_for.future]
    try:
        while not futures.wait(either, SLICE, futures.FIRST_COMPLETED).done:
            raise_if_cancelled()
    finally:
        was_never_begun = errand.future.cancel()
    return job() if was_never_begun else result_of(errand)


def call_hook(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's plain or async function, such as `approve`, from where they called the agent.

    A plain function is kept off their event loop, where a wait would hold up all other users.
    """
    job = partial(function, *arguments)
    return resolve(job() if origin().loop else in_caller_thread(job))


def resolve(result: Any) -> Any:
    """Return a function's result. If it is a coroutine, run that first, and wait for its value.

    Unlike asyncio.run, this also works in a notebook, where an event loop is already running.
    """
    if not inspect.iscoroutine(result):
        return result
    here = origin()
    waits_for = None if here.loop else here.waits_for  # on that loop, we are in its thread
    work = Work(Origin(here.is_foreign, waits_for, depth=here.depth + 1))

    async def run_coroutine() -> None:
        current_work.set(work)
        try:
            work.future.set_result(await result)
        except BaseException as error:  # SystemExit would end the event loop itself
            work.future.set_exception(error)

    loop = here.loop or background_loop(here.depth)
    task = asyncio.run_coroutine_threadsafe(run_coroutine(), loop)
    try:
        return result_of(work)
    finally:
        task.cancel()


@cache
def background_loop(depth: int) -> asyncio.AbstractEventLoop:
    """Return an event loop that runs in a thread of its own. Each depth has one.

    It is never closed, because an async client works only on the loop where it was first used.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
