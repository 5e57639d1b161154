"""Run: the object through which a loop reaches the model and the tools.

The loop in agent.py decides what happens. Run does the work, through three parts:

    trace.py    writes down each step, and tells the display
    asking.py   sends the messages to the model
    acting.py   checks, approves and runs a tool's call
"""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError
from reactloop.base.messages import Message, Schema, add_to_last
from reactloop.base.notes import assigned, note_taker
from reactloop.base.text import shorten
from reactloop.dialects.respelling import Tidied, untouched
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run import display, notebook_edits, provenance, screens
from reactloop.run.acting import ToolCaller
from reactloop.run.answer import Answer, Step
from reactloop.run.approvals import Approvals, Approve, reason_for
from reactloop.run.asking import MakeRoom, ModelCaller, StopWhen
from reactloop.run.calls import keywords
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.events import Event
from reactloop.run.prompt import Prompt
from reactloop.run.prompt_cache import cached_prompt
from reactloop.run.supervision import current_caller, listening, supervision
from reactloop.run.trace import OnStep, Trace

__all__ = ["OnStep", "Run", "Tools", "budget"]

Tools = Iterable[Any] | None  # functions, registered names, agents

MAX_QUESTION_CHARS = 200_000
ADVICE = {"repeat": ". If its tool may be called again and again, register it with polls=True"}
NO_ANSWER = {
    "max_steps": "No answer: the step limit was reached.",
    "max_seconds": "No answer: the time limit was reached.",
    "stuck": "No answer: the model was stuck, repeating itself or writing unusable replies.",
}


def budget(model: Model | None = None) -> int:
    """Return the most characters of an observation. In a tool, `model` defaults to its run's."""
    if model is None:
        caller = current_caller()
        model = caller.run.model if caller else Model()
    return max(500, int(settings.number("REACT_OBSERVATION_CHARS", model.observation_chars)))


def check_options(question: str, max_steps: int, after: Answer | None) -> None:
    """Raise InputError if a run cannot start with these options or the current settings."""
    if not isinstance(question, str) or not question.strip():
        raise InputError('The question is empty or not text. Ask one, such as "What is 294 / 7?"')
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"The question has over {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    if not isinstance(max_steps, int) or max_steps < 1:
        raise InputError(f"max_steps is {max_steps!r}. Make it a whole number, at least 1.")
    if after is not None and not (isinstance(after, Answer) and after.agent == "text"):
        raise InputError("after takes an answer of react_agent, as it was returned or loaded.")
    # Reading this setting raises an error if it is misspelt. Later, only the model would be told.
    settings.offline()


class Run:
    """One question on its way to an answer."""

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
        notebook_edits.warn_of_edits()
        self.tools = ToolsByName(tools)
        if not isinstance(prompt, Prompt):
            prompt = cached_prompt(prompt, self.tools)
        self.prompt = prompt
        self.model = load_model(llm)
        self.earlier: list[Message] = [] if after is None else after.conversation()
        # What users and tools said in earlier turns. An answer may take its numbers from there.
        self.earlier_sources = [turn["content"] for turn in self.earlier if turn["role"] == "user"]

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
        self.trace = Trace(empty_answer, settings.keys(), budget(self.model))
        self.question = self.trace.clean(question)
        empty_answer.question = self.question
        self.model_caller = ModelCaller(self.model, self.trace, tuple(self.tools))

        self.caller = current_caller()  # not None if this run is a sub-agent's
        outer = self.caller.run.calls if self.caller else None
        inherited = outer.approvals if outer else None
        approvals = Approvals(approve, takes_text=agent == "text", inherited=inherited)
        self.calls: ToolCaller = ToolCaller(self, approvals, outer.history if outer else [])
        self.recorded_call: tuple[str | None, str | None] | None = None  # by `record`

    @property
    def steps(self) -> list[Step]:
        """All the steps so far."""
        return self.trace.steps

    @property
    def step(self) -> Step:
        """The newest step."""
        return self.steps[-1]

    @property
    def is_last_step(self) -> bool:
        """Whether no further call to the model is allowed."""
        return self.step.round == self.trace.answer.max_steps

    @property
    def sources(self) -> list[str]:
        """The question, and what each tool that ran gave back."""
        return [self.question, *(step.observation or "" for step in self.steps if step.ran)]

    @contextmanager
    def watched(self, verbose: bool, on_step: OnStep = None) -> Iterator[None]:
        """Show and report the steps that are made in this block, also if an error ends it."""
        trace = self.trace
        trace.on_step = on_step
        trace.is_shown = verbose
        if verbose:
            screen = screens.choose()
            trace.listeners.append(display.LiveDisplay(screen))
            self.model_caller.sends_text = screen.live
        listener = supervision.get().listener
        if listener:
            trace.listeners.append(listener)
            self.model_caller.sends_text = True

        try:
            trace.emit(Event("start", answer=trace.answer))
            # With listening(None), the events of sub-agents do not reach our listener.
            with assigned(note_taker, trace.note), listening(None):
                yield
        except BaseException as error:
            self.end_after(error)
            raise
        finally:
            trace.listeners = []  # a tool that timed out and is still running must not print

    def end_after(self, error: BaseException) -> None:
        """End a run that an error has cut short, so that its steps are not lost."""
        self.trace.on_step = None
        if isinstance(error, ModelError | KeyboardInterrupt):
            error.steps = self.steps  # type: ignore[union-attr]
        if not self.trace.answer.stop_reason:
            self.end("", "error" if isinstance(error, Exception) else "interrupted")
        if isinstance(error, KeyboardInterrupt) and not self.trace.is_shown:
            display.show(display.paragraphs(self.trace.answer), screens.Screen(sys.stderr))

    # REASON

    def tell(self, messages: list[Message], note: str, words: str) -> None:
        """Add words to the message that is about to be sent, and leave a note of that."""
        add_to_last(messages, words)
        self.trace.next_step.told.append(words)
        self.trace.next_step.notes.append(f"{note}: the model was told {words!r}")

    def ask(
        self,
        messages: list[Message],
        *,
        stop_when: StopWhen = None,
        schemas: list[Schema] | None = None,
        make_room: MakeRoom = None,
    ) -> Tidied:
        """Send the messages to the model, and return its reply. This begins a new step."""
        self.recorded_call = None
        self.calls.planned = None
        return untouched(self.model_caller.ask(messages, stop_when, schemas, make_room))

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
        arguments: dict[str, Any] = {}
        if tool and argument is not None:
            arguments, self.step.written = keywords.arguments_in(argument, written, tool)
        self.calls.plan(thought, name, argument, arguments)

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
        sources = self.earlier_sources + self.sources
        return any(text in source and as_whole_words.search(source) for source in sources)

    def approval(self) -> object:
        """Return True if the recorded call may run, or else what `approve` returned."""
        return self.calls.approval()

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
        call = self.calls.planned
        if call is None:
            return self.refuse("bad_arguments", f"Error: {self.calls.mistake}")
        verdict = self.approval()
        if verdict is not True:
            return self.refuse("declined", reason_for(verdict))
        try:
            self.calls.start(step, call)
            self.calls.finish(step, call)
        finally:
            self.calls.record_if_unfinished(step, call)
        return step.observation or ""

    # THE END

    def finish(self, text: str, output: Any = None) -> Answer:
        """End the run with an answer. `output` is the value of a typed answer."""
        numbers = provenance.unsourced(text, self.earlier_sources + self.sources)
        if numbers:
            listed = shorten("; ".join(numbers), 200)
            detail = f"in neither the question nor any observation: {listed}"
            self.trace.note("unsourced_number", detail)
        # At the last step the model was told to answer, so the answer may be incomplete.
        stop_reason = "max_steps" if self.is_last_step else "answered"
        return self.end(text, stop_reason, found=True, output=output)

    def give_up(self, stop_reason: str) -> Answer:
        """End the run without an answer. The text says why, and lists the last results."""
        results = [step.observation or "" for step in self.steps if step.ran and not step.failed]
        if results:
            lines = ["Found so far:", *(f"- {shorten(result, 300)}" for result in results[-6:])]
        else:
            lines = ["Nothing was found."]
        reason = NO_ANSWER.get(stop_reason, f"No answer: {stop_reason}.")  # a student's own reason
        return self.end(f"{reason} " + "\n".join(lines), stop_reason)

    def end(self, text: str, stop_reason: str, found: bool = False, output: Any = None) -> Answer:
        """Make the Answer. A sub-agent's Answer and tokens also go into the step that called it."""
        answer = self.trace.end(text, stop_reason, found, output)
        if self.caller:
            self.caller.step.inner.append(answer)
            if answer.met_an_outage:
                self.caller.step.outage = True
            for step in self.steps:
                self.caller.step.add_tokens(step.prompt_tokens, step.completion_tokens)
        return answer
