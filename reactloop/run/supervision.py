"""What a run learns from the code around it: who called it, and who watches it.

A student's react_agent has no parameter for these, so they are set around the call:

    with listening(print), confirming_acts(ask_a_person):
        react_agent("Order two pens.")
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from reactloop.base.notes import assigned
from reactloop.run.answer import Step
from reactloop.run.events import Listener

if TYPE_CHECKING:
    from reactloop.run.recorder import Run

Confirm = Callable[[str, dict[str, Any]], object]  # confirm(name, arguments): only True runs it


class Caller(NamedTuple):
    """The run whose tool is running, and the step that called that tool."""

    run: "Run"
    step: Step


@dataclass(frozen=True)
class Supervision:
    """Who called the runs that start here, who follows them, and who confirms their acts."""

    caller: Caller | None = None
    listener: Listener | None = None
    confirm: Confirm | None = None
    unless_approve: bool = False  # an agent that has an `approve` needs no confirmation


supervision = ContextVar("supervision", default=Supervision())  # noqa: B039 (it is frozen)


def current_caller() -> Caller | None:
    """Return who called the tool that is running, or None outside a tool.

    A tool needs this if it asks the run's model, or if it is an agent itself.
    """
    return supervision.get().caller


@contextmanager
def called_by(caller: Caller) -> Iterator[None]:
    """Make `caller` the caller of the tools and sub-agents that run in this block."""
    with assigned(supervision, replace(supervision.get(), caller=caller)):
        yield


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
