"""Run work in a thread with a deadline, cancel it, and call async functions from plain code.

Python cannot kill a thread. So cancelled work is only marked: we stop waiting for it, and our own
code checks the mark with `raise_if_cancelled` before it asks a model or starts a tool.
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
from dataclasses import dataclass, field
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from reactloop.base.errors import Cancelled
from reactloop.base.notes import assigned

T = TypeVar("T")
Job = Callable[[], Any]
SLICE = 0.1  # seconds. We wait in slices, since on Windows Ctrl-C cannot interrupt a wait
WIND_UP_SECONDS = 2  # how long a cancelled run is given to notice it, and to end


@dataclass(frozen=True)
class CallerThread:
    """The way back to the thread that called the agent, where the user's hooks must run."""

    run: Callable[[Job], Any] | None = None  # runs a job there. None: run it where you are
    loop: asyncio.AbstractEventLoop | None = None  # that thread's event loop, if it has one
    depth: int = 0  # how many coroutines wait for this code. Each one blocks its event loop


@dataclass(eq=False)
class Work:
    """A piece of work that has a deadline and can be cancelled. `future` gets its result."""

    outer: "Work | None"  # the work that started this one. Cancelling it cancels this one too
    deadline: float = math.inf
    caller_thread: CallerThread | None = None  # None: the same as that of `outer`
    future: "futures.Future[Any]" = field(default_factory=futures.Future)
    was_cancelled: bool = False
    pauses: int = 0  # several threads may pause the deadline at the same time
    paused_at: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_overdue(self) -> bool:
        """Whether it was cancelled, or is still running after its deadline."""
        if self.was_cancelled:
            return True
        return not self.pauses and time.monotonic() > self.deadline and not self.future.done()

    def cancel(self) -> None:
        """Mark it as cancelled, unless it has ended already."""
        if not self.future.done():
            self.was_cancelled = True

    def pause(self) -> None:
        """Stop the clock of the deadline."""
        with self.lock:
            if self.pauses == 0:
                self.paused_at = time.monotonic()
            self.pauses += 1

    def resume(self) -> None:
        """Start the clock again, and move the deadline by the time that it stood still."""
        with self.lock:
            if self.pauses == 1:
                self.deadline += time.monotonic() - self.paused_at
            self.pauses -= 1


current_work: ContextVar[Work | None] = ContextVar("current_work", default=None)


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


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Give a block a deadline, after which each wait in it raises Cancelled.

    An error in the block cancels all the work that the block started.
    """
    work = Work(current_work.get(), time.monotonic() + seconds)
    try:
        with assigned(current_work, work):
            yield
    except BaseException:
        work.cancel()
        raise
    work.future.set_result(None)


@contextmanager
def deadlines_paused() -> Iterator[None]:
    """Keep a block's time, such as a wait for a person, from counting against any deadline."""
    paused = [work for work in enclosing_work() if not work.is_overdue]
    for work in paused:
        work.pause()
    try:
        yield
    finally:
        for work in paused:
            work.resume()


# Starting work, and waiting for it. Our threads are daemons, so that a tool that hangs does not
# keep the program from ending. Python would wait for the threads of a ThreadPoolExecutor.


def start(job: Job, seconds: float = math.inf, caller: CallerThread | None = None) -> Work:
    """Start a job in a new thread, with a deadline that is `seconds` from now."""
    work, job = as_work(job, seconds, caller)
    threading.Thread(target=run_into, args=(work.future, job), daemon=True).start()
    return work


def start_in_worker(job: Job, seconds: float) -> Work:
    """Start a job like `start`, but in the thread that ran the last such job, if that is free.

    A tool may keep an object that works only in the thread that made it.
    """
    work, job = as_work(job, seconds)
    try:
        worker = idle_workers.pop()
    except IndexError:
        worker = Worker()
    worker.inbox.put((work.future, job))
    return work


def as_work(job: Job, seconds: float, caller: CallerThread | None = None) -> tuple[Work, Job]:
    """Return a new Work, and the job wrapped so that it sees today's context variables."""
    work = Work(current_work.get(), time.monotonic() + seconds, caller)
    work.future.set_running_or_notify_cancel()  # from now on, asyncio cannot cancel the future
    context = copy_context()
    context.run(current_work.set, work)
    return work, partial(context.run, job)


def run_into(future: "futures.Future[Any]", job: Job) -> None:
    """Run a job, and put its result or its error into the future."""
    try:
        result = job()
    except BaseException as error:
        future.set_exception(error)
    else:
        future.set_result(result)


class Worker:
    """A thread that runs one job after another."""

    def __init__(self) -> None:
        self.inbox: SimpleQueue[tuple[futures.Future[Any], Job]] = SimpleQueue()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        while True:
            future, job = self.inbox.get()
            run_into(future, partial(self.run, job))

    def run(self, job: Job) -> Any:
        try:
            return job()
        finally:
            idle_workers.append(self)  # before the result is out, so that the next job finds it


idle_workers: list[Worker] = []


def wait(work: Work) -> bool:
    """Wait for work to end. Return False if its time ran out first.

    Whatever ends the wait early, also Ctrl-C or our own deadline, cancels the work.
    """
    try:
        while not work.future.done():
            raise_if_cancelled()
            if work.is_overdue:
                return False
            with suppress(TimeoutError):
                work.future.exception(SLICE)  # returns as soon as the work has ended
        return True
    finally:
        work.cancel()


def result_of(work: Work) -> Any:
    """Wait for work, and return its result or raise its error. Raise Cancelled if it is overdue."""
    if not wait(work):
        raise Cancelled
    return work.future.result()


# Plain and async code together


def caller_thread() -> CallerThread:
    """Return the way back to the thread that called the agent."""
    for work in enclosing_work():
        if work.caller_thread:
            return work.caller_thread
    return CallerThread()


def in_caller_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's plain or async function in the thread from which they called the agent."""
    job = partial(function, *arguments)
    run_there = caller_thread().run
    return resolve(run_there(job) if run_there else job())


def resolve(result: Any) -> Any:
    """Return a function's result. If it is a coroutine, run that first, and wait for its value.

    Unlike asyncio.run, this also works in a notebook, where an event loop is already running.
    """
    if not inspect.iscoroutine(result):
        return result
    caller = caller_thread()
    work = Work(current_work.get(), caller_thread=CallerThread(depth=caller.depth + 1))

    async def run_coroutine() -> None:
        current_work.set(work)
        try:
            work.future.set_result(await result)
        except BaseException as error:  # SystemExit would end the event loop itself
            work.future.set_exception(error)

    loop = caller.loop or background_loop(caller.depth)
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


def start_from_loop(job: Job) -> Work:
    """Start a job from async code. The hooks and coroutines that it calls run on this loop."""

    async def on_this_loop(hook: Job) -> Any:
        return hook()

    def run_on_this_loop(hook: Job) -> Any:
        return resolve(on_this_loop(hook))

    loop = asyncio.get_running_loop()
    return start(job, caller=CallerThread(run_on_this_loop, loop, caller_thread().depth))


async def cancel_and_wait(work: Work) -> None:
    """Cancel work, and wait until it has noticed and ended."""
    work.cancel()
    deadline = time.monotonic() + WIND_UP_SECONDS
    while not work.future.done() and time.monotonic() < deadline:
        await asyncio.sleep(SLICE / 10)


async def in_thread(job: Callable[[], T]) -> T:
    """Await a plain function. If the await is cancelled, the function's work is cancelled too."""
    work = start_from_loop(job)
    try:
        result: T = await asyncio.wrap_future(work.future)
        return result
    finally:
        await cancel_and_wait(work)
