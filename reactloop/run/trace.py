"""The record of a run in progress: its steps and notes, and the events that tell of them.

A round is one call to the model. It has one step, or one step for each tool call of its reply.
A fork is a run that replays a saved run up to some step, and then goes on with a real model.
"""

import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from reactloop.base import settings, threads
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import OUTAGE, assigned
from reactloop.base.text import clip, encodable
from reactloop.dialects.packaging import without_thinking
from reactloop.run.answer import Answer, Step

OnStep = Callable[[Step], object] | None
StopWhen = Callable[[str], bool] | None  # is given the reply so far. True stops the model

# The < of a token such as <|im_end|>, which would end a message. A space after it makes it text.
TEMPLATE_TOKEN = re.compile(r"<(?=\|\w{1,30}\|>)")
# An end of the text that may grow into a tag for private thinking: "<thi", "[THI" or "◁thi".
# gpt-oss may begin its thinking with the bare word "analysis".
UNFINISHED_TAG = re.compile(
    r"<[\w/|:]{0,30}\Z|[\[◁]/?[think]{0,5}\Z|\A(?:a|an|ana|anal|analy|analys|analysi)\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Event:
    """One thing that happened. `kind` says what `text` is.

    "text": the next piece of the model's reply.   "call": a tool's name, just before it runs.
    "observation": what the model is told back.     "answer": the end, with `answer`.
    A listener also gets "start" (with `answer`, still empty), "step", "move" and "note".
    """

    kind: str
    text: str = ""
    step: Step | None = None
    answer: Answer | None = None


Listener = Callable[[Event], object]
current_listener: ContextVar[Listener | None] = ContextVar("current_listener", default=None)


def listening(listener: Listener | None) -> AbstractContextManager[None]:
    """Give `listener` the events of each run that starts in this block, but not a sub-agent's.

    A student's react_agent has no parameter for this, so it is set around the call.
    """
    return assigned(current_listener, listener)


class Trace:
    """Writes down each step of a run, and tells the listeners. It decides nothing."""

    reply = Reply("")  # the model's newest
    is_shown = False
    sends_text = False  # whether a listener wants the reply piece by piece
    on_step: OnStep = None
    reported = 0  # how many steps on_step has been given

    def __init__(self, answer: Answer, observation_chars: int) -> None:
        self.answer = answer  # its text stays empty until the run ends
        self.steps = answer.steps
        self.next_step = Step()  # it collects the notes that are made before it begins
        self.api_keys = settings.keys()
        self.observation_chars = observation_chars
        self.listeners: list[Listener] = []
        self.run_started = self.step_started = time.perf_counter()

    @property
    def round(self) -> int:
        """How often the model has been asked."""
        return self.steps[-1].round if self.steps else 0

    def emit(self, event: Event) -> None:
        """Give an event to every listener."""
        for listener in self.listeners:
            listener(event)

    def note(self, name: str, detail: str, step: Step | None = None) -> bool:
        """Leave a note on a step, by default the newest, and return whether the user sees it.

        If the user does not, a note that explains a long wait is printed by other means.
        """
        text = encodable(settings.without_keys(f"{name}: {detail}", self.api_keys))
        if self.steps:
            step = step or self.steps[-1]
            step.notes.append(text)
            if name == OUTAGE:
                step.outage = True
            self.emit(Event("note", text, step))
        else:
            self.next_step.notes.append(text)
        return self.is_shown

    def clean(self, text: str, step: Step | None = None) -> str:
        """Return text that is safe to send and to store: valid UTF-8, with no API key in it."""
        safe = settings.without_keys(text, self.api_keys)
        if safe != text:
            self.note("key_removed", "an API key was replaced with [key]", step)
        return encodable(safe)

    def begin_step(self, schemas: list[Schema]) -> Step:
        """Add the step for the next call to the model, and return it."""
        step, self.next_step = self.next_step, Step()
        step.round = self.round + 1
        step.schemas = schemas
        self.steps.append(step)
        self.step_started = time.perf_counter()
        self.emit(Event("step", step=step))
        return step

    def record_reply(self, step: Step, reply: Reply, messages: list[Message]) -> None:
        """Write the model's reply, and what it was sent, into a step."""
        self.reply = reply
        step.reply = reply.text
        step.native_turn = reply.message
        step.messages = list(messages)
        step.cut_off = reply.cut_off
        step.seconds = time.perf_counter() - self.step_started
        step.add_tokens(reply.prompt_tokens, reply.completion_tokens)

    def recorded_observation(self, step: Step) -> str | None:
        """Return the observation that a step of a fork takes from the saved run, or else None."""
        this_round = (other for other in self.steps if other.round == step.round)
        for observation, other in zip(self.reply.observations, this_round, strict=False):
            if other is step:
                return observation
        return None

    def observe(self, step: Step, result: str) -> str:
        """Record a step's observation, cleaned and clipped, and return it for the model."""
        recorded = self.recorded_observation(step)
        result = self.clean(result if recorded is None else recorded, step)
        limit = self.observation_chars
        if recorded is None and len(result) > limit:
            self.note("clipped", f"{len(result):,} characters were cut to {limit:,}", step)
            result = clip(result, limit)
        if TEMPLATE_TOKEN.search(result):
            self.note("escaped", "a chat template's token was made plain text", step)
            result = TEMPLATE_TOKEN.sub("< ", result)
        step.observation = result
        step.seconds = time.perf_counter() - self.step_started
        self.emit(Event("observation", result, step))
        return result

    def report_steps(self) -> None:
        """Give `on_step` each step that it has not seen yet."""
        for step in self.steps[self.reported :]:
            self.reported += 1
            if self.on_step:
                threads.call_hook(self.on_step, step)

    def end(self, text: str, stop_reason: str, found: bool, output: Any) -> Answer:
        """Close the record, and return the finished Answer."""
        if self.steps and not self.steps[-1].messages:
            self.steps.pop()  # a step gets its messages with the reply, and this reply never came
        self.report_steps()
        self.answer = replace(
            self.answer,
            text=text,
            stop_reason=stop_reason,
            found=found,
            output=output,
            seconds=time.perf_counter() - self.run_started,
        )
        self.emit(Event("answer", text, answer=self.answer))
        return self.answer


@dataclass
class Draft:
    """A reply that is still being written. It sends "text" events, and says when to stop.

    Each check reads the whole text. So the longer the text is, the more it must grow before the
    next check, and the total time stays proportional to its length.
    """

    trace: Trace
    step: Step
    stop_when: StopWhen
    sent: str = ""  # what the "text" events have held so far
    length_when_sent: int = 0
    length_when_tested: int = 0

    def on_text(self, text: str) -> bool:
        """Take the reply so far. Return True to stop the model."""
        threads.raise_if_cancelled()
        size = len(text)
        if self.trace.sends_text and abs(size - self.length_when_sent) >= size // 200:
            self.length_when_sent = size
            self.send(self.safe_part(text))
        if self.stop_when and abs(size - self.length_when_tested) >= max(4, size // 50):
            self.length_when_tested = size
            return self.stop_when(text)
        return False

    def finish(self, reply: str) -> None:
        """Send what was held back, now that the reply is whole."""
        if self.trace.sends_text:
            self.send(without_thinking(reply.lstrip()).lstrip())

    def safe_part(self, text: str) -> str:
        """Return the text without keys and private thinking, or an end that may become either."""
        text = settings.without_keys(text, self.trace.api_keys)
        for key in self.trace.api_keys:
            for length in range(len(key), 0, -1):
                text = text.removesuffix(key[:length])
        visible = without_thinking(text.lstrip()).lstrip()
        return UNFINISHED_TAG.sub("", visible)

    def send(self, text: str) -> None:
        """Send the part of the text that is new. After a retry, that is all of it."""
        if self.sent.startswith(text):
            return
        new = text.removeprefix(self.sent)
        self.sent = text
        self.trace.emit(Event("text", new, self.step))
