"""One browser's work in progress, which is made in a thread so that Stop need not wait for it."""

from collections.abc import Callable, Iterator
from concurrent import futures
from dataclasses import dataclass
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model

REFRESH_SECONDS = 0.25


@dataclass
class Visit:
    work: threads.Work | None = None

    def stop(self) -> None:
        if self.work:
            self.work.cancel()

    def follow(
        self, job: Callable[[], object], status: Callable[[], str], view: Callable[[], list[Any]]
    ) -> Iterator[list[Any]]:
        """The status line and the view, each time that they change, until the job has ended."""
        self.stop()
        self.work = work = threads.start(job)
        shown = None
        try:
            while not (work.future.done() or work.is_overdue):
                if (now := [status(), *view()]) != shown:
                    yield (shown := now)
                futures.wait([work.future], REFRESH_SECONDS)
        finally:  # also when the browser has gone
            work.cancel()
        error = work.future.exception() if work.future.done() else None
        if isinstance(error, Exception):
            yield [f"Error: {shorten(settings.without_keys(str(error)), 500)}", *view()]
        else:
            yield ["Done." if work.future.done() and not error else "Stopped.", *view()]


def waiting_for(llm: LLM) -> Callable[[bool], str]:
    """What the model is doing, given whether it has made a step yet."""
    models: list[Model] = []

    def status(has_stepped: bool) -> str:
        try:
            models[:] = models or [load_model(llm)]
        except Exception:  # the run meets the same error, and tells of it
            return ""
        doing = "The model is writing…" if has_stepped else "The model is reading the prompt…"
        return models[0].delay() or doing

    return status
