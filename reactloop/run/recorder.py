"""Run: the object through which a loop reaches the model and the tools.

The loop in agent.py decides what happens. Run does the work, with the help of these files:

    tool.py       describes a function to the model, and checks a call's arguments
    approvals.py  asks `approve`
    call.py       reads an Action's arguments, and runs the tool
    history.py    keeps the earlier turns within the model's context
    trace.py      writes down each step, and tells the display
"""

import math
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from queue import SimpleQueue
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.errors import ContextOverflow, InputError, ModelError
from reactloop.base.messages import Message, Reply, Schema, add_to_last
from reactloop.base.notes import assigned, note_taker
from reactloop.base.text import shorten
from reactloop.dialects.respelling import Tidied, untouched
from reactloop.models import LLM, load_model
from reactloop.models.protocol import OnText
from reactloop.run import display, provenance, screens
from reactloop.run.answer import TOLD, Answer, Step
from reactloop.run.approvals import Approvals, Approve, reason_for
from reactloop.run.call import (
    NOT_ASKED,
    Call,
    Caller,
    arguments_for,
    budget,
    current_caller,
    inherited_caller,
)
from reactloop.run.history import History, turns_of
from reactloop.run.prompt import Prompt, load_prompt
from reactloop.run.tool import BadCall, ToolsByName
from reactloop.run.trace import Draft, Event, OnStep, StopWhen, Trace, current_listener, listening

__all__ = ["OnStep", "Run", "Tools"]

Tools = Iterable[Any] | None  # functions, registered names, agents

MAX_QUESTION_CHARS = 200_000
ADVICE = {"repeat": ". If a second call can do no harm, register its tool with polls=True"}
NO_ANSWER = {
    "max_steps": "No answer: the step limit was reached.",
    "max_seconds": "No answer: the time limit was reached.",
    "stuck": "No answer: the model was stuck, repeating itself or writing unusable replies.",
}


def check_count(option: str, value: object, least: int = 1) -> None:
    """Raise InputError unless the value is a whole number that is large enough."""
    if not isinstance(value, int) or value < least:
        raise InputError(f"{option} is {value!r}. Make it a whole number, at least {least}.")


def check_options(question: str, max_steps: int, after: Answer | None) -> None:
    """Raise InputError if a run cannot start with these options or the current settings."""
    if not isinstance(question, str) or not question.strip():
        raise InputError('The question is empty or not text. Ask one, such as "What is 294 / 7?"')
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"The question has over {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    check_count("max_steps", max_steps)
    if after is not None and not (isinstance(after, Answer) and after.agent == "text"):
        raise InputError("after takes an answer of react_agent, as it was returned or loaded.")
    # Reading this setting raises an error if it is misspelt. Later, only the model would be told.
    settings.offline()


class Run:
    """One question on its way to an answer."""

    question_at = 0  # the question's place in the messages, once it has been sent
    recorded_call: tuple[str | None, str | None] | None = None  # by `record`
    planned: Call | None = None  # the newest step's call, if it can be made
    mistake = ""  # or else, why it cannot be made
    output: Any = None  # the value of a typed answer

    def __init__(
        self,
        question: str,
        *,
        llm: LLM,
        tools: Iterable[Any],
        prompt: str | PathLike[str] | Prompt,
        max_steps: int,
        after: Answer | None = None,
        approve: Approve = None,
        agent: str = "text",  # or "structured", for ReActAgent
    ) -> None:
        check_options(question, max_steps, after)
        screens.warn_of_edits()
        self.tools = ToolsByName(tools)
        if not isinstance(prompt, Prompt):
            prompt = load_prompt(prompt, {name: tool.listing for name, tool in self.tools.items()})
        self.prompt = prompt
        self.model = load_model(llm)
        self.history = History([] if after is None else turns_of(after, after.last_reply()))

        empty_answer = Answer(
            text="",
            stop_reason="",
            found=False,
            model=self.model.name,
            agent=agent,
            prompt_name=prompt.name,
            prompt=prompt.text,
            max_steps=max_steps,
            date=time.strftime("%Y-%m-%d"),
            sent=prompt.summary,
            left_out=prompt.left_out,
            prompt_turns=len(prompt.messages),
        )
        self.trace = Trace(empty_answer, budget(self.model))
        self.steps = self.trace.steps
        self.question = empty_answer.question = self.trace.clean(question)

        self.caller = current_caller()  # not None if this run is a sub-agent's
        self.approvals = Approvals(approve, takes_text=agent == "text")
        # Every call that was planned, also by this run's callers and by its sub-agents.
        self.calls: list[Call] = self.caller.run.calls if self.caller else []
        self.started: list[Call] = []
        self.inbox: threads.Inbox = SimpleQueue()  # for the errands of its tools

    @property
    def step(self) -> Step:
        """The newest step."""
        return self.steps[-1]

    @property
    def is_last_step(self) -> bool:
        """Whether no further call to the model is allowed."""
        return self.step.round == self.trace.answer.max_steps

    @property
    def earlier(self) -> list[Message]:
        """The messages of the conversation's earlier turns."""
        return self.history.messages

    @property
    def earlier_sources(self) -> list[str]:
        """What users and tools said in earlier turns. An answer may take its numbers from there."""
        return self.history.sources

    @contextmanager
    def watched(self, verbose: bool, on_step: OnStep = None) -> Iterator[None]:
        """Show and report the steps that are made in this block, also if an error ends it."""
        trace = self.trace
        trace.on_step = on_step
        trace.is_shown = verbose
        if verbose:
            screen = screens.choose()
            trace.listeners.append(display.LiveDisplay(screen))
            trace.sends_text = screen.live
        listener = current_listener.get()
        if listener:
            trace.listeners.append(listener)
            trace.sends_text = True

        try:
            trace.emit(Event("start", answer=trace.answer))
            # With listening(None), the events of sub-agents do not reach our listener.
            # The time limit never ends. It is here so that Ctrl-C cancels every started tool.
            with assigned(note_taker, trace.note), listening(None), threads.time_limit(math.inf):
                yield
        except BaseException as error:
            self.end_after(error)
            raise
        finally:
            trace.listeners = []  # a tool that timed out and is still running must not print

    def end_after(self, error: BaseException) -> None:
        """End a run that an error has cut short, so that its steps are not lost."""
        self.trace.on_step = None
        self.record_unfinished_calls()
        if isinstance(error, ModelError | KeyboardInterrupt):
            error.steps = self.steps  # type: ignore[union-attr]
        if not self.trace.answer.stop_reason:
            self.end("", "error" if isinstance(error, Exception) else "interrupted")
        if isinstance(error, KeyboardInterrupt) and not self.trace.is_shown:
            display.show(display.paragraphs(self.trace.answer), screens.Screen(sys.stderr))

    # REASON

    def tell(self, messages: list[Message], note: str, words: str) -> None:
        """Add words to the message that is about to be sent, and leave the note if one is named."""
        add_to_last(messages, words)
        self.trace.next_step.told.append(words)
        if note:
            self.trace.next_step.notes.append(f"{note}: {TOLD}{words!r}")

    def ask(
        self,
        messages: list[Message],
        *,
        stop_when: StopWhen = None,
        schemas: list[Schema] | None = None,
    ) -> Tidied:
        """Send the messages to the model, and return its reply. This begins a new step."""
        trace = self.trace
        self.recorded_call = self.planned = None
        trace.report_steps()
        threads.raise_if_cancelled()
        self.model.prepare(messages[: trace.answer.prompt_turns])
        step = trace.begin_step(schemas or [])

        draft = Draft(trace, step, stop_when)
        on_text = draft.on_text if stop_when or trace.sends_text else None
        reply = self.reply_to(messages, schemas, on_text)
        reply = replace(reply, text=trace.clean(reply.text), tool_names=tuple(self.tools))
        draft.finish(reply.text)
        trace.record_reply(step, reply, messages)
        return untouched(reply)

    def reply_to(
        self, messages: list[Message], schemas: list[Schema] | None, on_text: OnText | None
    ) -> Reply:
        """Call the model. While its context is full, shorten the messages and call it again."""
        start = self.trace.answer.prompt_turns
        while True:
            try:
                reply = self.model(messages, schemas, on_text)
                break
            except ContextOverflow:
                count = len(messages)
                question_at = self.question_at or count - 1
                if not self.history.make_room(messages, start, question_at):
                    raise
                self.question_at = question_at - (count - len(messages))
        threads.raise_if_cancelled()

        self.question_at = self.question_at or len(messages) - 1
        if self.question_at == start + len(self.earlier):  # an edited loop may send other turns
            self.trace.answer.turn_starts = [*self.history.starts, len(self.earlier)]
        return reply

    def record(
        self, reply: Tidied, thought: str | None, name: str | None, argument: str | None
    ) -> None:
        """Write down what the parsers read, and leave a note for each change that tidy() made."""
        step = self.step
        step.move = reply.move or reply.original  # without tidy(), its end is not known
        if thought and thought in reply.original:
            before, _, after = reply.original.partition(thought)
            step.thought_label = before.rpartition("\n")[2]
            step.move = reply.move or after.strip()
        self.plan_call(thought, name, argument, reply.written)
        # send("bob", "Hi") is respelled for the pattern, but it is the right form for its tool.
        tool = self.tools.find(name)
        is_python_call = step.move.lower() == f"action: {name}({reply.written})".lower()
        if reply.read_as and not (is_python_call and tool and not tool.takes_one_string):
            self.trace.note("spelling", f"read as {shorten(reply.read_as, 200)!r}")
        for note, dropped in reply.dropped.items():
            self.trace.note(note, self.describe_dropped(dropped))

    def plan_call(
        self, thought: str | None, name: str | None, argument: str | None, written: str
    ) -> None:
        """Turn the one string of a text call into the tool's arguments, and plan that call."""
        self.recorded_call = (name, argument)
        tool = self.tools.find(name)
        arguments: Any = {}
        if tool and argument is not None:
            arguments = arguments_for(tool, argument, written)
        self.plan(thought, name, argument, arguments)

    def plan(self, thought: str | None, name: str | None, shown: Any, arguments: Any) -> None:
        """Write the model's move into the newest step, and check the arguments of its call.

        `shown` is the argument as the trace shows it. `arguments` should be a dict, by name.
        """
        step = self.step
        tool = self.tools.find(name)
        step.thought = thought
        step.tool = tool.name if tool else name
        step.argument = shown
        self.planned = None
        self.mistake = f"KeyError: {name!r}"  # seen only if you delete the unknown_tool guard
        if tool:
            try:
                self.planned = call = Call(tool, arguments)
            except BadCall as mistake:
                self.mistake = str(mistake)
            else:
                call.step = step
                step.checked = call.key
                self.calls.append(call)
        self.trace.emit(Event("move", step=step))

    def describe_dropped(self, text: str) -> str:
        """Return the note for a part of the reply that was dropped. Thinking comes with no text."""
        if not text:
            return "dropped the model's private thinking"
        detail = f"dropped {shorten(text, 200)!r}"
        if self.trace.reply.stopped:
            detail += ", and stopped the model there"
        if self.trace.reply.estimated:
            detail += " (so its tokens are estimated)"
        return detail

    # ACT

    def came_from_a_tool(self, text: str) -> bool:
        """Return whether a tool or the user gave this text. A model may copy a real observation."""
        as_whole_words = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")  # "294" does not give "29"
        sources = self.earlier_sources + self.trace.answer.sources
        return any(text in source and as_whole_words.search(source) for source in sources)

    def approval(self) -> object:
        """Return True if the recorded call may run, or else what `approve` returned.

        `approve` is asked only once about a call, however often this is called.
        """
        call = self.planned
        if call is None or self.trace.recorded_observation(call.step) is not None:
            return True  # no tool is going to run
        if call.verdict is NOT_ASKED:
            call.verdict = self.approvals.verdict_on(call)
            call.step.rejected = call.verdict is not True
        return call.verdict

    def refuse(self, note: str, words: str) -> str:
        """Leave the step's move unused, with a note. Return the words as the observation."""
        if self.step.tool:
            self.trace.note(note, "the call was not run" + ADVICE.get(note, ""))
        else:
            self.trace.note(note, f"the reply was not used: {shorten(self.trace.reply, 300)!r}")
        return self.trace.observe(self.step, words)

    def call(self, name: str | None, argument: str | None) -> str:
        """Run a tool, and return its observation. No tool runs unless `approve` allows this call.

        That holds whatever is edited in the loop: it may change the call after `record`, or never
        call `record` or `approval` at all.
        """
        step = self.step
        if self.recorded_call != (name, argument):
            step.move = ""  # the trace must now show this call, and not the model's
            self.plan_call(step.thought, name, argument, "")
        call = self.planned
        if call is None:
            return self.refuse("bad_arguments", f"Error: {self.mistake}")
        verdict = self.approval()
        if verdict is not True:
            return self.refuse("declined", reason_for(verdict))
        self.start(call)
        self.wait_for(call)
        return step.observation or ""

    def start(self, call: Call, seconds: float | None = None) -> None:
        """Start an approved call. No tool runs for a step that is replayed from a saved run."""
        self.trace.emit(Event("call", call.tool.name, call.step))
        threads.raise_if_cancelled()
        call.step.ran = True
        call.step.observation = None  # an edited loop may run a step's call twice,
        call.verdict = NOT_ASKED  # and that needs a new approval
        self.started.append(call)
        if self.trace.recorded_observation(call.step) is None:
            with self.inside(call.step):
                call.start(seconds, self.inbox)

    def wait_for(self, call: Call) -> str:
        """Wait for a started call, and record its observation. Return its whole result."""
        result = ""
        if self.trace.recorded_observation(call.step) is None:
            with self.inside(call.step):
                result = self.trace.clean(call.result(), call.step)
        self.trace.observe(call.step, result)
        return result

    @contextmanager
    def inside(self, step: Step) -> Iterator[None]:
        """Let a tool know who called it, and put its notes on its own step."""
        take_note = partial(self.trace.note, step=step)
        with assigned(inherited_caller, Caller(self, step)), assigned(note_taker, take_note):
            yield

    def record_unfinished_calls(self) -> None:
        """Record what is known of the calls that are still running when the run ends."""
        for call in self.started:
            if call.step.observation is None:
                self.trace.observe(call.step, call.result_so_far())

    # THE END

    def finish(self, text: str) -> Answer:
        """End the run with an answer."""
        numbers = provenance.unsourced(text, self.earlier_sources + self.trace.answer.sources)
        if numbers:
            listed = shorten("; ".join(numbers), 200)
            detail = f"in neither the question nor any observation: {listed}"
            self.trace.note("unsourced_number", detail)
        # At the last step the model was told to answer, so the answer may be incomplete.
        stop_reason = "max_steps" if self.is_last_step else "answered"
        return self.end(text, stop_reason, found=True)

    def give_up(self, stop_reason: str) -> Answer:
        """End the run without an answer. The text says why, and lists the last results."""
        self.record_unfinished_calls()
        results = [step.observation or "" for step in self.steps if step.ran and not step.failed]
        if results:
            lines = ["Found so far:", *(f"- {shorten(result, 300)}" for result in results[-6:])]
        else:
            lines = ["Nothing was found."]
        reason = NO_ANSWER.get(stop_reason, f"No answer: {stop_reason}.")  # a student's own reason
        return self.end(f"{reason} " + "\n".join(lines), stop_reason)

    def end(self, text: str, stop_reason: str, found: bool = False) -> Answer:
        """Make the Answer. A sub-agent's Answer and tokens also go into the step that called it."""
        if not self.trace.answer.messages and self.trace.round < 2:  # the model never replied
            self.trace.answer.unsent = self.earlier
        answer = self.trace.end(text, stop_reason, found, self.output if found else None)
        if self.caller:
            self.caller.step.inner.append(answer)
            if answer.met_an_outage:
                self.caller.step.outage = True
            for step in self.steps:
                self.caller.step.add_tokens(step.prompt_tokens, step.completion_tokens)
        return answer
