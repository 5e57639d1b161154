"""Making the calls of one reply. They run in order, unless all of them are `read_only`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reactloop.base.text import shorten
from reactloop.run.answer import Step
from reactloop.run.approvals import reason_for
from reactloop.run.calls.execution import Call
from reactloop.run.calls.signature import Tool
from reactloop.run.guards import repeated
from reactloop.run.recorder import Run

CallRequest = dict[str, Any]  # {"tool_name": ..., "arguments": {...}}, and perhaps "think"
MAX_CALLS = 100  # in one reply
RESULT_OF = "Result of "  # how a result begins for a model without native calls
NO_REPEAT = "Answer, or try something different."


class Fault(NamedTuple):
    """Why a call is not run."""

    note: str  # the name of the note
    words: str  # the observation for the model
    is_failure: bool = False  # the model's later calls may count on a result that is now missing


class Batch:
    """The calls of one reply."""

    def __init__(self, run: Run, requests: list[CallRequest], own_tool: Tool) -> None:
        self.run = run
        self.requests = requests
        self.own_tool = own_tool  # retrieve_tools, which needs no approval
        self.steps: list[Step] = []  # one for each call
        self.results: list[str] = []  # of those that ran, not clipped
        self.failed_tool: str | None = None  # the first that may act, and did not succeed
        self.original: Batch | None = None  # an earlier reply that this one repeats

    def follow(self, previous: "Batch") -> None:
        """Notice if this reply asks for just the same calls as the previous reply did."""
        if len(self.requests) > 1 and self.asked_for() == previous.asked_for():
            self.original = previous.original or previous

    def asked_for(self) -> list[tuple[str, Any]]:
        """Return the name and the arguments of each call."""
        return [(request["tool_name"], request.get("arguments")) for request in self.requests]

    def only_reads(self, name: str | None) -> bool:
        """Return whether the tool of this name is marked `read_only`."""
        tool = self.run.tools.find(name)
        return tool is not None and tool.read_only

    def make(self, timeout: float, on_start: Callable[[], None]) -> None:
        """Run or refuse each call. `on_start` is called whenever a tool has been started."""
        calls = self.run.calls
        at_once = all(self.only_reads(request["tool_name"]) for request in self.requests)
        started: list[tuple[Step, Call]] = []
        try:
            for request in self.requests:
                step = self.plan(request)
                call = calls.planned
                fault = self.check_call(step, call)
                if fault:
                    self.run.refuse(fault.note, fault.words)
                    if fault.is_failure:
                        self.stop_after(step)
                elif call:
                    started.append((step, call))
                    calls.start(step, call, timeout)
                    on_start()
                    if not at_once:
                        self.finish(step, call)
            if at_once:
                for step, call in started:
                    self.finish(step, call)
        finally:  # the run may have been cancelled, or its time may be up
            for step, call in started:
                calls.record_if_unfinished(step, call)

    def plan(self, request: CallRequest) -> Step:
        """Give a call its own step, and check its arguments."""
        if self.steps:
            self.run.trace.add_step_for_call()
        self.steps.append(self.run.step)
        arguments = request.get("arguments")
        if arguments is None:
            arguments = {}
        shown = arguments if isinstance(arguments, dict) else {}
        self.run.calls.plan(request.get("think"), str(request["tool_name"]), shown, arguments)
        return self.run.step

    def finish(self, step: Step, call: Call) -> None:
        """Wait for a started call."""
        self.results.append(self.run.calls.finish(step, call))
        if step.failed:
            self.stop_after(step)

    def stop_after(self, step: Step) -> None:
        """Run no more calls after this failed one, unless it only reads.

        In [backup, remove], the model counts on the backup.
        """
        if not self.only_reads(step.tool):
            self.failed_tool = step.tool

    def check_call(self, step: Step, call: Call | None) -> Fault | None:
        """Return why the newest call must not run, or None. These are the guards of agent.py."""
        run = self.run
        if run.is_last_step:
            return Fault("no_step_left", "Error: no round is left for this call.")
        if len(self.steps) > MAX_CALLS:
            return Fault("too_many_calls", f"Error: only {MAX_CALLS} calls of a reply are run.")
        if self.failed_tool:
            cause = f"the call of {self.failed_tool} before it failed"
            return Fault("skipped", f"Error: this call was not run, because {cause}.")
        if step.tool not in run.tools:
            names = shorten(", ".join(tool.ascii_name for tool in run.tools.values()), 1000)
            words = f"Error: there is no tool named {step.tool}. The tools are: {names or 'none'}."
            return Fault("unknown_tool", words, is_failure=True)
        if call is None:
            return Fault("bad_arguments", f"Error: {run.calls.mistake}", is_failure=True)
        earlier = self.in_original(call) or repeated(run)
        if earlier:
            gave = f", and it gave: {earlier.observation[:200]}" if earlier.observation else "."
            words = f"You already made this call{gave}\n{NO_REPEAT}"
            return Fault("repeat", words, is_failure=earlier.failed)
        if call.tool is not self.own_tool:
            verdict = run.approval()
            if verdict is not True:
                return Fault("declined", reason_for(verdict))
        return None

    def in_original(self, call: Call) -> Step | None:
        """Return the step in which this call succeeded, if the whole reply is a repeat.

        `repeated` alone would allow the first call of [milk, eggs], [milk, eggs] again.
        """
        if self.original is None or call.tool.polls:
            return None
        step = self.original.steps[len(self.steps) - 1]
        return step if step.ran and not step.failed else None
