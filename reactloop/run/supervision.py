"""What a page or an evaluation can ask of any run, without passing the agent an argument.

A student's react_agent has no parameter for these, so they are set around the call:

    with listening(print), confirming_acts(ask_a_person):
        react_agent("Order two pens.")
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from reactloop.base.notes import assigned
from reactloop.run.events import Listener

Confirm = Callable[[str, dict[str, Any]], object]  # confirm(name, arguments): only True runs it


@dataclass(frozen=True)
class Supervision:
    """Who follows the runs that start here, and who confirms their acts."""

    listener: Listener | None = None
    confirm: Confirm | None = None
    unless_approve: bool = False  # an agent that has an `approve` needs no confirmation


supervision = ContextVar("supervision", default=Supervision())  # noqa: B039 (it is frozen)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Give `listener` the events of each run that starts in this block, but not a sub-agent's."""
    with assigned(supervision, replace(supervision.get(), listener=listener)):
        yield


@contextmanager
def confirming_acts(confirm: Confirm, *, unless_approve: bool = False) -> Iterator[None]:
    """Ask `confirm` before any run in this block, or a sub-agent, calls a tool marked `acts`.

    The agent's own `approve` is asked first. With `unless_approve`, that `approve` decides alone.
    """
    changed = replace(supervision.get(), confirm=confirm, unless_approve=unless_approve)
    with assigned(supervision, changed):
        yield
