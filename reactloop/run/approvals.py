"""What a run shares with the agents that its tools ask: its approvals, and its list of calls."""

import copy
import json
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from reactloop.base import threads
from reactloop.base.notes import assigned
from reactloop.run.answer import Step
from reactloop.run.calls.execution import Call
from reactloop.run.calls.signature import Tool
from reactloop.run.supervision import supervision

Approve = Callable[[str, Any], object] | None  # approve(name, argument): only True runs the call
asking_about: ContextVar[Tool | None] = ContextVar("asking_about", default=None)


@dataclass(frozen=True)
class Family:
    approvers: tuple[tuple[Callable[[str, Any], object], str], ...] = ()  # with their agents' kind
    calls: list[tuple[Step, Call]] = field(default_factory=list)
    asking: Any = field(default_factory=threading.RLock)  # one question at a time

    def joined(self, approve: Approve, agent: str) -> "Family":
        return replace(self, approvers=(*self.approvers, (approve, agent))) if approve else self

    def verdict_on(self, call: Call, argument: Any) -> object:
        """True if all agree. Or else the first other thing that one of them returned."""
        approvers, outside = list(self.approvers), supervision.get()
        if outside.confirm and call.tool.acts and not (outside.unless_approve and approvers):
            approvers.append((outside.confirm, "structured"))
        for approve, agent in approvers:
            with threads.deadlines_paused(), self.asking, assigned(asking_about, call.tool):
                threads.raise_if_cancelled()
                verdict = threads.in_caller_thread(
                    approve, call.tool.name, shown_to(agent, call, argument)
                )
            if verdict is not True:
                return verdict
        return True


def confirming(approve: Approve, confirm: Callable[[str], bool]) -> Approve:
    """The agent's own `approve`; and then, before a tool that acts, a person's last word."""

    def both(name: str, arguments: Any) -> object:
        verdict = threads.resolve(approve(name, arguments)) if approve else True
        if verdict is not True or not ((tool := asking_about.get()) and tool.acts):
            return verdict
        return confirm(f"{name}({json.dumps(arguments, ensure_ascii=False, default=str)})")

    return both


def shown_to(agent: str, call: Call, argument: Any) -> Any:
    """A string for the text agent's `approve`, and a dict for the structured agent's."""
    if isinstance(argument, str):
        return argument if agent == "text" else copy.deepcopy(call.values)
    # It must judge the 7 that the tool will get, not the "7" that the model wrote.
    plain = {name: v for name, v in call.values.items() if isinstance(v, int | float | str)}
    checked = {name: plain.get(name, value) for name, value in copy.deepcopy(argument).items()}
    return json.dumps(checked, ensure_ascii=False) if agent == "text" else checked
