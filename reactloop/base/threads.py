"""Work in threads that can be left behind if they hang, and async functions among plain ones."""

import asyncio
import inspect
import math
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

from reactloop.base.errors import Cancelled
from reactloop.base.notes import assigned

T = TypeVar("T")
Job = Callable[[], Any]
SLICE = 0.1  # seconds. On Windows, Ctrl-C is not felt during a wait on a lock


@dataclass
class Work:
    """A thread cannot be killed, but it can be told that nobody waits for it any more."""

    outer: "Work | None"
    deadline: float = math.inf
    future: "futures.Future[Any]" = field(default_factory=futures.Future)
    paused: bool = False  # while a person is asked

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self.deadline and not (self.paused or self.future.done())

    def cancel(self) -> None:
        self.deadline, self.paused = -math.inf, False


@dataclass(frozen=True)
class Home:
    """Where the user called us from, if the agent runs in another thread than that."""

    call: Callable[[Job], Any] | None = None  # runs a job there
    loop: asyncio.AbstractEventLoop | None = None
    depth: int = 0  # how many coroutines wait for this code, each holding up its event loop


in_hand: ContextVar[Work | None] = ContextVar("in_hand", default=None)
home = ContextVar("home", default=Home())  # noqa: B039 (it is frozen)
idle: list[SimpleQueue[Job]] = []  # the inboxes of threads that wait for a tool to run


def enclosing() -> Iterator[Work]:
    work = in_hand.get()
    while work:
        yield work
        work = work.outer


def is_cancelled() -> bool:
    """True once nobody waits for this thread's work: its time is up, or it was cancelled."""
    return any(work.is_overdue for work in enclosing())


def raise_if_cancelled() -> None:
    if is_cancelled():
        raise Cancelled


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Past it, each wait raises Cancelled. An error leaves all the work that was started within."""
    work = Work(in_hand.get(), time.monotonic() + seconds)
    try:
        with assigned(in_hand, work):
            yield
    except BaseException:
        work.cancel()
        raise
    work.future.set_result(None)


@contextmanager
def deadlines_paused() -> Iterator[None]:
    """The time that a person takes does not count against the tools that wait for them."""
    started = time.monotonic()
    paused = [work for work in enclosing() if not work.is_overdue]
    for work in paused:
        work.paused = True
    try:
        yield
    finally:
        for work in paused:
            work.deadline += time.monotonic() - started
            work.paused = False


def fill(future: "futures.Future[Any]", job: Job, before: Job = int) -> None:
    try:
        settle = partial(future.set_result, job())
    except BaseException as error:
        settle = partial(future.set_exception, error)
    before()
    settle()


def start(job: Job, seconds: float = math.inf, *, steady: bool = False) -> Work:
    """`steady` jobs go to the same thread while that is free, since a tool may keep objects that
    belong to one thread. All are daemons: a pool's threads would be waited for at exit."""
    work = Work(in_hand.get(), time.monotonic() + seconds)
    with assigned(in_hand, work):
        run = partial(copy_context().run, fill, work.future, job)
    work.future.set_running_or_notify_cancel()
    if steady:
        inbox = idle_thread()
        inbox.put(partial(run, partial(idle.append, inbox)))
    else:
        threading.Thread(target=run, daemon=True).start()
    return work


def idle_thread() -> SimpleQueue[Job]:
    def serve() -> None:
        while True:
            inbox.get()()

    try:
        return idle.pop()
    except IndexError:
        inbox: SimpleQueue[Job] = SimpleQueue()
        threading.Thread(target=serve, daemon=True).start()
        return inbox


def wait(work: Work) -> bool:
    """False if its time ran out. Then, as when our own does and on Ctrl-C, it is left behind."""
    try:
        while not work.future.done():
            raise_if_cancelled()
            if work.is_overdue:
                break
            futures.wait([work.future], SLICE)
    finally:
        if not (done := work.future.done()):
            work.cancel()
    return done


def result_of(work: Work) -> Any:
    if not wait(work):
        raise Cancelled
    return work.future.result()


@cache
def lasting_loop(depth: int) -> asyncio.AbstractEventLoop:
    """It never closes, since an async client belongs to the loop on which it was first used."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def resolve(result: Any) -> Any:
    """The value of what an async function returned, also under a notebook's running event loop."""
    if not inspect.iscoroutine(result):
        return result
    above, work = home.get(), Work(None)

    async def awaited(coroutine: Coroutine[Any, Any, Any]) -> None:
        home.set(Home(depth=above.depth + 1))
        try:
            work.future.set_result(await coroutine)
        except BaseException as error:  # SystemExit would end the loop itself
            work.future.set_exception(error)

    loop = above.loop or lasting_loop(above.depth)
    task = asyncio.run_coroutine_threadsafe(awaited(result), loop)
    try:
        return result_of(work)
    finally:
        task.cancel()


def in_caller_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's plain or async function in the thread from which they called us."""
    job, call = partial(function, *arguments), home.get().call
    return resolve(call(job) if call else job())


async def in_thread(job: Callable[[], T]) -> T:
    """Await a plain function. The async ones that it calls run on this loop."""

    async def on_this_loop(errand: Job) -> Any:
        return errand()

    loop, depth = asyncio.get_running_loop(), home.get().depth
    here = Home(lambda errand: resolve(on_this_loop(errand)), loop, depth)
    with assigned(home, here):
        work = start(job)
    try:
        result: T = await asyncio.wrap_future(work.future)
        return result
    except asyncio.CancelledError:
        work.cancel()
        raise
