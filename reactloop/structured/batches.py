"""Making the calls of one reply. They run in order, unless all of them are `read_only`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reactloop.base.text import shorten
from reactloop.run.answer import Step
from reactloop.run.approvals import reason_for
from reactloop.run.call import Call
from reactloop.run.guards import repeated
from reactloop.run.recorder import Run
from reactloop.run.tool import Tool

CallRequest = dict[str, Any]  # {"tool_name": ..., "arguments": {...}}, and perhaps "think"
MAX_CALLS = 100  # in one reply
NO_REPEAT = "Answer, or try something different."


class Fault(NamedTuple):
    """Why a call is not run."""

    note: str  # the name of the note
    words: str  # the observation for the model
    is_failure: bool = False  # the model's later calls may count on a result that is now missing


class Batch:
    """The calls of one reply."""

    last_result = ""  # not clipped
    failed_tool: str | None = None  # the first that may act, and did not succeed

    def __init__(
        self, run: Run, requests: list[CallRequest], previous: "Batch | None", own_tool: Tool
    ) -> None:
        self.run = run
        self.requests = requests
        self.own_tool = own_tool  # retrieve_tools, which needs no approval
        self.steps: list[Step] = []  # one for each call
        self.asked_for = [(request["tool_name"], request.get("arguments")) for request in requests]
        # If this reply asks for just the same calls as the one before, the first that did so.
        self.original: Batch = self
        if previous and len(requests) > 1 and self.asked_for == previous.asked_for:
            self.original = previous.original

    def only_reads(self, name: str | None) -> bool:
        """Return whether the tool of this name is marked `read_only`."""
        tool = self.run.tools.find(name)
        return tool is not None and tool.read_only

    def make(self, timeout: float, on_start: Callable[[], None]) -> None:
        """Run or refuse each call. `on_start` is called whenever a tool has been started."""
        at_once = all(self.only_reads(name) for name, _ in self.asked_for)
        running = []
        for request in self.requests:
            call = self.plan(request)
            fault = self.check_call(self.run.step, call)
            if fault:
                self.run.refuse(fault.note, fault.words)
                self.stop_if(fault.is_failure, self.run.step)
            elif call:
                self.run.start(call, timeout)
                on_start()
                if at_once:
                    running.append(call)
                else:
                    self.finish(call)
        for call in running:
            self.finish(call)

    def plan(self, request: CallRequest) -> Call | None:
        """Give a call its own step, and check its arguments."""
        if self.steps:
            last = self.run.step
            step = Step(last.reply, round=last.round, messages=last.messages, schemas=last.schemas)
            self.run.steps.append(step)
        self.steps.append(self.run.step)
        arguments = request.get("arguments")
        if arguments is None:
            arguments = {}
        shown = arguments if isinstance(arguments, dict) else {}
        self.run.plan(request.get("think"), str(request["tool_name"]), shown, arguments)
        return self.run.planned

    def finish(self, call: Call) -> None:
        """Wait for a started call."""
        self.last_result = self.run.wait_for(call)
        self.stop_if(call.step.failed, call.step)

    def stop_if(self, has_failed: bool, step: Step) -> None:
        """Run no more calls after one that failed, unless it only reads.

        In [backup, remove], the model counts on the backup.
        """
        if has_failed and not self.only_reads(step.tool):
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
            return Fault("bad_arguments", f"Error: {run.mistake}", is_failure=True)
        earlier = self.in_original(call) or repeated(run)
        if earlier:
            gave = f", and it gave: {earlier.observation[:200]}" if earlier.observation else "."
            words = f"You already made this call{gave}\n{NO_REPEAT}"
            return Fault("repeat", words, is_failure=earlier.failed)
        verdict = call.tool is self.own_tool or run.approval()
        return None if verdict is True else Fault("declined", reason_for(verdict))

    def in_original(self, call: Call) -> Step | None:
        """Return the step in which this call succeeded, if the whole reply is a repeat.

        `repeated` alone would allow the first call of [milk, eggs], [milk, eggs] again.
        """
        step = self.original.steps[len(self.steps) - 1]
        return step if step.ran and not step.failed and not call.tool.polls else None
