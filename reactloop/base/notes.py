"""How code that steps in leaves a note on the step in progress, however deep it is called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
# It takes the note's name and detail, and says whether the note was shown.
note_taker: ContextVar[Callable[[str, str], bool] | None] = ContextVar("note_taker", default=None)


@contextmanager
def assigned(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def note(name: str, detail: str) -> bool:
    """Record that the code stepped in. Outside a run this does nothing."""
    take = note_taker.get()
    return bool(take and take(name, detail))


def announce(name: str, detail: str) -> None:
    """A note that explains a wait, so it is printed even when the run is not shown."""
    if not note(name, detail):
        print(f"{name}: {detail}", file=sys.stderr)
