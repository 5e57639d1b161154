"""How code that steps in leaves a note on the step in progress, however deep it is called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
OUTAGE = "outage"
# A run sets this to a function that takes a note's name and detail, and returns whether the note
# was shown. A context variable is like a global one, but each thread or task has its own value.
note_taker: ContextVar[Callable[[str, str], bool] | None] = ContextVar("note_taker", default=None)


@contextmanager
def assigned(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give a context variable a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def note(name: str, detail: str) -> bool:
    """Leave a note on the current step, and return whether it was shown.

    Outside a run this does nothing.
    """
    take_note = note_taker.get()
    if take_note is None:
        return False
    return take_note(name, detail)


def announce(name: str, detail: str) -> None:
    """Leave a note, and print it even if the run is not shown. Use it to explain a wait."""
    if not note(name, detail):
        print(f"{name}: {detail}", file=sys.stderr)


def report_outage(detail: str) -> None:
    """Say that a service was down, which sets `outage` on the current step and leaves a note.

    An evaluation counts such a run as failed, and not as wrong.
    """
    note(OUTAGE, detail)
