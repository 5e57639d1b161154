"""A run in progress. Both loops reach the model and the tools through it, and it keeps record."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.errors import ContextOverflow, InputError, ModelError
from reactloop.base.messages import Message, Reply, Schema, add_to_last
from reactloop.base.notes import assigned, note_taker
from reactloop.base.text import clip, encodable, shorten
from reactloop.dialects import Tidied
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run import display, provenance, screens
from reactloop.run.answer import Answer, Step
from reactloop.run.approvals import Approve, Family
from reactloop.run.calls import keywords
from reactloop.run.calls.execution import Call
from reactloop.run.calls.registry import ToolsByName
from reactloop.run.calls.signature import BadCall
from reactloop.run.events import Event, Listener, Writing
from reactloop.run.overflow import shorten_history
from reactloop.run.prompt import Prompt, load_prompt
from reactloop.run.supervision import listening, supervision

Tools = Iterable[Any] | None  # functions, registered names, agents
OnStep = Callable[[Step], object] | None

MAX_QUESTION_CHARS = 200_000
TEMPLATE_TOKEN = re.compile(r"<(?=\|\w{1,30}\|>)")  # <|im_end|> would end the turn on llama.cpp
NO_ANSWER = {
    "max_steps": "No answer: the step limit was reached.",
    "max_seconds": "No answer: the time limit was reached.",
    "stuck": "No answer: the model was stuck, repeating itself or writing unusable replies.",
}
# For a tool that asks a model itself, or is an agent: the run and the step that called it.
calling: ContextVar["tuple[Run, Step] | None"] = ContextVar("calling", default=None)


def budget(model: Model | None = None) -> int:
    """How many characters an observation may have, for the model in use."""
    model = model or (caller[0].model if (caller := calling.get()) else Model())
    return max(500, int(settings.number("REACT_OBSERVATION_CHARS", model.observation_chars)))


def check_question(question: str, max_steps: int) -> None:
    if not isinstance(question, str) or not question.strip():
        raise InputError('The question is empty or not text. Ask one, such as "What is 294 / 7?"')
    if len(question) > MAX_QUESTION_CHARS:
        raise InputError(f"The question has over {MAX_QUESTION_CHARS:,} characters. Shorten it.")
    if not isinstance(max_steps, int) or max_steps < 1:
        raise InputError(f"max_steps is {max_steps!r}. Make it a whole number, at least 1.")


class Run:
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
        agent: str = "text",
    ) -> None:
        check_question(question, max_steps)
        settings.offline()  # a misspelt switch is the user's to mend, and not the model's
        if after is not None and not (isinstance(after, Answer) and after.agent == "text"):
            raise InputError("after takes an answer of react_agent, as it was returned or loaded.")
        self.tools = ToolsByName(tools)
        if not isinstance(prompt, Prompt):
            prompt = load_prompt(prompt, {name: tool.listing for name, tool in self.tools.items()})
        self.prompt = prompt
        self.model, self.keys = load_model(llm), settings.keys()
        self.observation_chars = budget(self.model)
        self.question = self.clean(question)
        self.earlier = [] if after is None else after.conversation()
        self.steps: list[Step] = []
        self.answer = Answer(
            "", "", self.steps, self.question, found=False, model=self.model.name, agent=agent,
            prompt_name=self.prompt.name, prompt=self.prompt.text, max_steps=max_steps,
            date=time.strftime("%Y-%m-%d"), sent=self.prompt.summary,
            left_out=self.prompt.left_out, prompt_turns=len(self.prompt.messages),
        )  # fmt: skip
        self.sources = [question]  # where an answer's numbers may come from: the observations too
        self.earlier_sources = [turn["content"] for turn in self.earlier if turn["role"] == "user"]
        self.listeners: list[Listener] = []
        self.on_step: OnStep = None
        self.reported = 0  # steps that on_step has been given
        self.early_notes: list[str] = []  # made ahead of a step, which takes them over
        self.question_at = 0  # in the messages
        self.reply = Reply("")  # the newest
        self.parsed: tuple[str | None, str | None] = None, None  # its tool's name and argument
        self.pending: Call | None = None  # the newest step's call, if it can be made
        self.mistake = ""  # or else why not
        self.is_shown = self.is_followed = False  # at all; and word by word
        self.started = self.step_started = time.perf_counter()

        self.caller = calling.get()
        family = self.caller[0].family if self.caller else Family()
        self.family: Family = family.joined(approve, agent)

    @property
    def step(self) -> Step:
        return self.steps[-1]

    @property
    def is_last_step(self) -> bool:
        return self.step.round == self.answer.max_steps

    @contextmanager
    def watched(
        self, verbose: bool, on_step: OnStep = None, listener: Listener | None = None
    ) -> Iterator[None]:
        """Within this the run is shown, and an error is given the steps so far."""
        self.on_step, self.is_shown = on_step, verbose
        self.listeners = [one for one in (listener, supervision.get().listener) if one]
        self.is_followed = bool(self.listeners)
        if verbose:
            screen = screens.choose()
            self.listeners.insert(0, display.follower(screen))
            self.is_followed |= screen.live
        try:
            self.emit(Event("start", answer=self.answer))
            with assigned(note_taker, self.note), listening(None):
                yield
        except BaseException as error:
            self.on_step = None
            if isinstance(error, ModelError | KeyboardInterrupt):
                error.steps = self.steps  # type: ignore[union-attr]
            if not self.answer.stop_reason:
                self.end("", "error" if isinstance(error, Exception) else "interrupted")
            if isinstance(error, KeyboardInterrupt) and not verbose:
                display.show(display.paragraphs(self.answer), screens.Screen(sys.stderr))
            raise
        finally:
            self.listeners = []  # a tool that was left behind must not print

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def note(self, name: str, detail: str, step: Step | None = None) -> bool:
        step, text = step or (self.step if self.steps else None), self.clean(f"{name}: {detail}")
        (step.notes if step else self.early_notes).append(text)
        if step:
            self.emit(Event("note", text, step))
        return self.is_shown

    def clean(self, text: str) -> str:
        return encodable(settings.without_keys(text, self.keys))

    # REASON

    def tell(self, messages: list[Message], note: str, words: str) -> None:
        """Add words to the message that is about to be sent."""
        add_to_last(messages, words)
        self.early_notes.append(f"{note}: the model was told {words!r}")

    def ask(
        self,
        messages: list[Message],
        *,
        stop_when: Callable[[str], bool] | None = None,
        schemas: list[Schema] | None = None,
        make_room: Callable[[], bool] = bool,
    ) -> Reply:
        """Call the model, which begins a new step."""
        self.report()
        threads.raise_if_cancelled()
        self.model.prepare(messages[: self.answer.prompt_turns])
        step = Step(round=self.step.round + 1 if self.steps else 1, schemas=schemas or [])
        step.notes, self.early_notes = self.early_notes, []
        self.steps.append(step)
        self.step_started = time.perf_counter()
        self.emit(Event("step", step=step))
        writing = Writing(step, self.emit, self.keys, stop_when)
        on_text = writing.should_stop if stop_when or self.is_followed else None
        while True:
            try:
                reply = self.model(messages, schemas, on_text)
                break
            except ContextOverflow:
                start, question_at = self.answer.prompt_turns, self.question_at or len(messages) - 1
                if not make_room() and not shorten_history(messages, start, question_at):
                    raise
        threads.raise_if_cancelled()
        self.question_at = self.question_at or len(messages) - 1
        self.reply = reply = replace(reply, text=self.clean(reply), tool_names=tuple(self.tools))
        writing.pass_on(reply.text)
        step.reply, step.native_turn, step.messages = reply.text, reply.message, list(messages)
        step.cut_off, step.seconds = reply.cut_off, time.perf_counter() - self.step_started
        step.add_tokens(reply.prompt_tokens, reply.completion_tokens)
        return reply

    def record(
        self, reply: Tidied, thought: str | None, name: str | None, argument: str | None
    ) -> None:
        """What the text agent's parsers read, and what tidy() had to do first."""
        self.plan_text(thought, name, argument, reply.written)
        tool = self.tools.find(name)
        as_in_python = f"action: {name}({reply.written})".lower() in reply.original.lower()
        if reply.respelled and not (tool and as_in_python and not tool.takes_one_string):
            self.note("spelling", f"read despite its format: {shorten(reply.original, 200)!r}")
        for note, text in reply.dropped.items():
            what = repr(shorten(text, 200)) if text else "the model's private thinking"
            stopped = ", and stopped the model there" * (self.reply.stopped and bool(text))
            estimated = " (so its tokens are estimated)" * (self.reply.estimated and bool(text))
            self.note(note, f"dropped {what}{stopped}{estimated}")

    def plan_text(
        self, thought: str | None, name: str | None, argument: str | None, written: str
    ) -> None:
        self.parsed, arguments = (name, argument), dict[str, Any]()
        if (tool := self.tools.find(name)) and argument is not None:
            arguments, self.step.written = keywords.arguments_in(argument, written, tool)
        self.plan(thought, name, argument, arguments)

    def plan(self, thought: str | None, name: str | None, shown: Any, arguments: Any) -> None:
        """The newest step's move. A call's arguments are checked here, once."""
        step, tool = self.step, self.tools.find(name)
        step.thought, step.tool, step.argument = thought, tool.name if tool else name, shown
        self.pending, self.mistake = None, f"KeyError: {name!r}"
        if tool:
            try:
                self.pending = Call(tool, arguments)
                step.checked = self.pending.key
                self.family.calls.append((step, self.pending))
            except BadCall as mistake:
                self.mistake = str(mistake)
        self.emit(Event("move", step=step))

    # ACT

    def came_from_a_tool(self, text: str) -> bool:
        """A model may copy a real observation into its reply."""
        return any(text in source for source in self.earlier_sources + self.sources)

    def approval(self) -> object:
        """True if the call may run. Or else the first other thing that an `approve` returned."""
        if not (call := self.pending) or self.recorded(self.step) is not None:
            return True  # nothing is going to run
        verdict = self.family.verdict_on(call, self.step.argument)
        self.step.rejected = verdict is not True
        return verdict

    def refuse(self, note: str, words: str) -> str:
        """Leave the step's move unused, and tell the model these words."""
        unused = "the call was not run" if self.step.tool else "the reply was not used"
        self.note(note, unused if self.step.tool else f"{unused}: {shorten(self.reply, 300)!r}")
        return self.observe(self.step, words)

    def call(self, name: str | None, argument: str | None) -> str:
        """Run a tool of the text agent."""
        if (name, argument) != self.parsed:  # a student's loop has changed them since `record`
            self.plan_text(self.step.thought, name, argument, "")
        if not (call := self.pending):
            return self.refuse("bad_arguments", f"Error: {self.mistake}")
        self.start(self.step, call)
        return self.observe(self.step, self.result(self.step, call))

    def start(self, step: Step, call: Call, seconds: float | None = None) -> None:
        self.emit(Event("call", call.tool.name, step))
        threads.raise_if_cancelled()
        step.ran = True
        if self.recorded(step) is None:
            with self.within(step):
                call.start(seconds)

    def result(self, step: Step, call: Call) -> str:
        with self.within(step):
            return call.result() if self.recorded(step) is None else ""

    @contextmanager
    def within(self, step: Step) -> Iterator[None]:
        with assigned(calling, (self, step)), assigned(note_taker, partial(self.note, step=step)):
            yield

    def recorded(self, step: Step) -> str | None:
        """In a fork, the observation that this step takes over."""
        this_round = [other for other in self.steps if other.round == step.round]
        pairs = zip(this_round, self.reply.observations, strict=False)
        return next((observation for other, observation in pairs if other is step), None)

    # OBSERVE

    def observe(self, step: Step, result: str) -> str:
        """Record what came back, bounded and without keys, and return it for the model."""
        limit, result = self.observation_chars, self.clean(result)
        if (recorded := self.recorded(step)) is not None:
            result = self.clean(recorded)
        elif len(result) > limit:
            self.note("clipped", f"{len(result):,} characters were cut to {limit:,}", step)
            result = clip(result, limit)
        step.observation, escaped = TEMPLATE_TOKEN.subn("< ", result)
        if escaped:
            self.note("escaped", "a chat template's token was made plain text", step)
        if step.ran:
            self.sources.append(step.observation)
        step.seconds = time.perf_counter() - self.step_started
        self.emit(Event("observation", step.observation, step))
        return step.observation

    def report(self) -> None:
        for step in self.steps[self.reported :]:
            self.reported += 1
            if self.on_step:
                threads.in_caller_thread(self.on_step, step)

    def finish(self, text: str) -> Answer:
        if numbers := provenance.unsourced(text, self.earlier_sources + self.sources):
            listed = shorten("; ".join(numbers), 200)
            self.note("unsourced_number", f"in neither the question nor any observation: {listed}")
        return self.end(text, "max_steps" if self.is_last_step else "answered", found=True)

    def give_up(self, stop_reason: str) -> Answer:
        results = [step.observation or "" for step in self.steps if step.ran and not step.failed]
        found = [f"- {shorten(text, 300)}" for text in results[-6:]]
        lines = ["Found so far:", *found] if found else ["Nothing was found."]
        return self.end(f"{NO_ANSWER[stop_reason]} " + "\n".join(lines), stop_reason)

    def end(self, text: str, stop_reason: str, found: bool = False) -> Answer:
        if self.steps and not self.step.messages:
            self.steps.pop()  # the model's call that never came back
        self.report()
        seconds = time.perf_counter() - self.started
        details: dict[str, Any] = {"stop_reason": stop_reason, "found": found, "seconds": seconds}
        self.answer = replace(self.answer, text=text, **details)
        if self.caller:
            self.caller[1].inner.append(self.answer)
            for step in self.steps:
                self.caller[1].add_tokens(step.prompt_tokens, step.completion_tokens)
        self.emit(Event("answer", text, answer=self.answer))
        return self.answer
