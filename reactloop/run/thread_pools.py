"""Makes `approve` follow a tool into the threads that the tool starts.

A sub-agent finds its caller's `approve` in a context variable. Python copies context variables
into an asyncio task, but not into a new thread or a thread pool. A sub-agent there would act
without asking. We cannot simply refuse the runs that start in other threads: they may be other
users' runs, in a web server.

So `Thread.start` and `ThreadPoolExecutor.submit` are wrapped, as tracing libraries do it. The
wrappers are installed when a run that needs approval first calls a tool, and they change only
what such a tool starts.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import Any

from reactloop.base.notes import assigned
from reactloop.run.supervision import Supervision, current_caller, supervision


def is_under_approval() -> bool:
    """Return whether this code runs inside a tool of a run whose calls need approval."""
    caller = current_caller()
    return caller is not None and caller.run.calls.approvals.are_needed


@cache  # so that it happens once
def carry_approvals() -> None:
    """Install the two wrappers."""
    plain_start = threading.Thread.start
    plain_submit = ThreadPoolExecutor.submit

    def start(self: threading.Thread) -> None:
        if is_under_approval():
            self.run = partial(copy_context().run, self.run)  # type: ignore[method-assign]
        plain_start(self)

    def submit(
        self: ThreadPoolExecutor, job: Callable[..., Any], /, *values: Any, **named: Any
    ) -> Future[Any]:
        if not is_under_approval():
            return plain_submit(self, job, *values, **named)
        context = copy_context()
        # The pool may start a thread now. That thread will serve others later, so only the job
        # gets our context.
        with assigned(supervision, Supervision()):
            return plain_submit(self, partial(context.run, job, *values, **named))

    threading.Thread.start = start  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign, assignment]
