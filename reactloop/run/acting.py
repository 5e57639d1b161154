"""A run's tool calls: checking the arguments, asking for approval, and running the tool."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from reactloop.base import threads
from reactloop.base.notes import assigned, note_taker
from reactloop.run import thread_pools
from reactloop.run.answer import Step
from reactloop.run.approvals import Approvals
from reactloop.run.calls.execution import Call
from reactloop.run.calls.signature import BadCall
from reactloop.run.events import Event
from reactloop.run.supervision import Caller, called_by

if TYPE_CHECKING:
    from reactloop.run.recorder import Run

INTERRUPTED = "Error: the run ended during this call. It may still have acted."


class ToolCaller:
    """Makes a run's tool calls, and writes each into the trace."""

    def __init__(self, run: "Run", approvals: Approvals, history: list[tuple[Step, Call]]) -> None:
        self.run = run
        self.trace = run.trace
        self.approvals = approvals
        self.history = history  # every planned call, also of this run's callers and sub-agents
        self.planned: Call | None = None  # the newest step's call, if it can be made
        self.mistake = ""  # why it cannot be made, if so

    def plan(self, thought: str | None, name: str | None, shown: Any, arguments: Any) -> None:
        """Write the model's move into the newest step, and check the arguments of its call.

        `shown` is the argument as the trace shows it. `arguments` should be a dict, by name.
        """
        step = self.run.step
        tool = self.run.tools.find(name)
        step.thought = thought
        step.tool = tool.name if tool else name
        step.argument = shown
        self.planned = None
        if tool is None:
            self.mistake = f"KeyError: {name!r}"  # seen only if you delete the unknown_tool guard
        else:
            try:
                self.planned = Call(tool, arguments)
            except BadCall as mistake:
                self.mistake = str(mistake)
            else:
                step.checked = self.planned.key  # a text that is equal for equal calls
                self.history.append((step, self.planned))
        self.trace.emit(Event("move", step=step))

    def approval(self) -> object:
        """Return True if the planned call may run, or else what `approve` returned.

        `approve` is asked only once about a call, however often this is called.
        """
        call, step = self.planned, self.run.step
        if call is None or self.trace.recorded_observation(step) is not None:
            return True  # no tool is going to run
        if not call.was_judged:
            call.verdict = self.approvals.verdict_on(call)
            call.was_judged = True
            step.rejected = call.verdict is not True
        return call.verdict

    def start(self, step: Step, call: Call, seconds: float | None = None) -> None:
        """Start an approved call. No tool runs for a step that is replayed from a saved run."""
        self.trace.emit(Event("call", call.tool.name, step))
        threads.raise_if_cancelled()
        step.ran = True
        call.was_judged = False  # to run again, the call would need a new approval
        if self.approvals.are_needed:
            thread_pools.carry_approvals()  # threads that the tool starts must ask `approve` too
        if self.trace.recorded_observation(step) is None:
            with self.inside(step):
                call.start(seconds)

    def finish(self, step: Step, call: Call) -> str:
        """Wait for a started call, and record its observation. Return its whole result."""
        result = ""
        if self.trace.recorded_observation(step) is None:
            with self.inside(step):
                result = self.trace.clean(call.result(), step)
        self.trace.observe(step, result)
        return result

    def record_if_unfinished(self, step: Step, call: Call) -> None:
        """Record what is known of a call that was still running when the run ended."""
        if step.ran and step.observation is None:
            self.trace.observe(step, call.result_so_far() or INTERRUPTED)

    @contextmanager
    def inside(self, step: Step) -> Iterator[None]:
        """Let a tool know who called it, and put its notes on its own step."""
        take_note = partial(self.trace.note, step=step)
        with called_by(Caller(self.run, step)), assigned(note_taker, take_note):
            yield
