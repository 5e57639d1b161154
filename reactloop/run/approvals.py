"""Who must agree before a call runs: the `approve` of a run, and those of its callers.

A sub-agent finds its caller in a context variable. Python copies those into an asyncio task, but
not into a thread that a user's own code starts. A run in such a thread is cut off: it may be
anybody's sub-agent, so it makes no call that somebody may have wanted to be asked about.
"""

import copy
import json
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.base.notes import assigned
from reactloop.run.answer import as_data
from reactloop.run.call import Call, current_caller, inherited_caller

Approver = Callable[[str, Any], object]  # approve(name, argument): only True runs the call
Approve = Approver | None

DECLINED = "The user declined this call. Do not make it again."
CUT_OFF = (
    "was not run. This program approves calls, but this agent runs in a thread or a task that has "
    "no approve to ask. Give this agent an approve of its own. Or, in the tool that needs it, "
    "start it with contextvars.copy_context().run, and wait for its answer."
)

confirming: ContextVar[tuple[Approve, bool]] = ContextVar("confirming", default=(None, False))
kinds_in_use: set[str] = set()  # "approve" and "confirm", once any run of this process had one


def confirming_acts(
    confirm: Approver, *, unless_approve: bool = False
) -> AbstractContextManager[None]:
    """Ask `confirm` before any run in this block, or a sub-agent, calls a tool marked `acts`.

    The agent's own `approve` is asked first. With `unless_approve`, that `approve` decides alone.
    """
    kinds_in_use.add("confirm")
    return assigned(confirming, (confirm, unless_approve))


class Approvals:
    """All who are asked about a run's calls. A sub-agent inherits those of its caller."""

    def __init__(self, approve: Approve, takes_text: bool) -> None:
        confirm, unless_approve = confirming.get()
        # Each comes with whether it gets the argument as a string, as the text agent's does.
        self.approvers: list[tuple[Approver, bool]] = []
        self.lock = threading.Lock()  # sub-agents may run at once, but a person answers in turn
        has_outlived_its_caller = inherited_caller.get() is not None
        self.is_cut_off = has_outlived_its_caller or (threads.origin().is_foreign and not confirm)

        caller = current_caller()
        if caller:
            outer = caller.run.approvals
            self.approvers += outer.approvers
            self.lock = outer.lock
            self.is_cut_off = outer.is_cut_off
        if approve:
            self.approvers.append((approve, takes_text))
            kinds_in_use.add("approve")
        self.confirm = None if self.is_cut_off or (unless_approve and self.approvers) else confirm

    def verdict_on(self, call: Call) -> object:
        """Return True if all agree to the call, or else the first other thing that one returned."""
        tool = call.tool
        needs_approval = "approve" in kinds_in_use and not tool.read_only
        needs_confirmation = "confirm" in kinds_in_use and tool.acts
        if self.is_cut_off and not self.approvers and (needs_approval or needs_confirmation):
            raise InputError(f"{tool.name} {CUT_OFF}")

        asked = list(self.approvers)
        if self.confirm and tool.acts:
            asked.append((self.confirm, False))
        for function, takes_text in asked:
            shown = argument_text(call) if takes_text else copy.deepcopy(call.values)
            with threads.deadlines_paused():
                verdict = threads.call_hook(self.ask_in_turn, function, tool.name, shown)
            if verdict is not True:
                return verdict
        return True

    def ask_in_turn(self, function: Approver, name: str, shown: Any) -> object:
        """Ask one approver. An agent that it consults is nobody's sub-agent.

        The lock is taken only here, in the thread that asks. A sub-agent that held it while it
        waited for the user's thread could block that very thread.
        """
        with self.lock, assigned(inherited_caller, None):
            threads.raise_if_cancelled()
            return threads.resolve(function(name, shown))


def reason_for(verdict: object) -> str:
    """Return what the model is told of a declined call: the words of `approve`, if it gave any."""
    return verdict if isinstance(verdict, str) and verdict else DECLINED


def argument_text(call: Call) -> str:
    """Return a call's checked arguments as one string.

    If only the tool's first parameter is given, that is its value: `Oslo` or `7`. Otherwise it is
    a JSON object: `{"city": "Oslo", "days": 2}`.
    """
    if not call.values:
        return ""
    shown = as_data(call.values)
    if list(shown) == call.tool.argument_names[:1]:
        (shown,) = shown.values()
    return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
