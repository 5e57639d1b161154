"""Who must agree before a call runs: the `approve` of a run, and those of its callers."""

import copy
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from reactloop.base import threads
from reactloop.run.calls.execution import Call
from reactloop.run.supervision import supervision

Approve = Callable[[str, Any], object] | None  # approve(name, argument): only True runs the call

DECLINED = "The user declined this call. Do not make it again."


@dataclass(frozen=True)
class Approver:
    """A function that is asked about calls."""

    function: Callable[[str, Any], object]
    takes_text: bool  # the text agent's gets the argument as a string, and any other as a dict

    def ask(self, call: Call) -> object:
        """Show it the arguments as the tool will get them, and return what it returns."""
        shown = argument_text(call) if self.takes_text else copy.deepcopy(call.values)
        return threads.in_caller_thread(self.function, call.tool.name, shown)


class Approvals:
    """All who are asked about a run's calls. A sub-agent inherits those of its caller."""

    def __init__(self, approve: Approve, takes_text: bool, inherited: "Approvals | None") -> None:
        self.approvers: list[Approver] = list(inherited.approvers) if inherited else []
        if approve:
            self.approvers.append(Approver(approve, takes_text))
        # Sub-agents may run at the same time, but a person answers one question at a time.
        self.lock: threading.RLock = inherited.lock if inherited else threading.RLock()

        outside = supervision.get()
        self.confirmer: Approver | None = None  # is asked last, and only about tools that act
        if outside.confirm and not (outside.unless_approve and self.approvers):
            self.confirmer = Approver(outside.confirm, takes_text=False)

    @property
    def are_needed(self) -> bool:
        """Whether anybody may have to be asked."""
        return bool(self.approvers or self.confirmer)

    def verdict_on(self, call: Call) -> object:
        """Return True if all agree to the call, or else the first other thing that one returned."""
        asked = list(self.approvers)
        if self.confirmer and call.tool.acts:
            asked.append(self.confirmer)
        for approver in asked:
            with threads.deadlines_paused(), self.lock:
                threads.raise_if_cancelled()
                verdict = approver.ask(call)
            if verdict is not True:
                return verdict
        return True


def reason_for(verdict: object) -> str:
    """Return what the model is told of a declined call: the words of `approve`, if it gave any."""
    if isinstance(verdict, str) and verdict:
        return verdict
    return DECLINED


def argument_text(call: Call) -> str:
    """Return a call's checked arguments as one string.

    If only the tool's first parameter is given, that is its value: `Oslo` or `7`. Otherwise it is
    a JSON object: `{"city": "Oslo", "days": 2}`.
    """
    if not call.values:
        return ""
    shown = to_jsonable_python(call.values, fallback=str)
    if list(shown) == call.tool.argument_names[:1]:
        (shown,) = shown.values()
    return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
