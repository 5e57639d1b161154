"""Asking the model for a step's reply, and following that reply while it is written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from reactloop.base import settings, threads
from reactloop.base.errors import ContextOverflow
from reactloop.base.messages import Message, Reply, Schema
from reactloop.dialects.packaging import without_thinking
from reactloop.models.protocol import Model
from reactloop.run.answer import Step
from reactloop.run.events import Event
from reactloop.run.overflow import shorten_history
from reactloop.run.trace import Trace

StopWhen = Callable[[str], bool] | None  # is given the reply so far. True stops the model
MakeRoom = Callable[[], bool] | None  # removes earlier messages, and returns whether it could

# An end of the text that may grow into a tag for private thinking: "<thi", "[THI" or "◁thi".
# gpt-oss may begin its thinking with the bare word "analysis".
UNFINISHED_TAG = re.compile(
    r"<[\w/|:]{0,30}\Z|[\[◁]/?[think]{0,5}\Z|\A(?:a|an|ana|anal|analy|analys|analysi)\Z",
    re.IGNORECASE,
)


class ModelCaller:
    """Sends a run's messages to its model, and writes the reply into the trace."""

    def __init__(self, model: Model, trace: Trace, tool_names: tuple[str, ...]) -> None:
        self.model = model
        self.trace = trace
        self.tool_names = tool_names
        self.sends_text = False  # whether a listener wants the reply piece by piece
        self.question_at = 0  # the question's place in the messages, once it has been sent

    def ask(
        self,
        messages: list[Message],
        stop_when: StopWhen,
        schemas: list[Schema] | None,
        make_room: MakeRoom,
    ) -> Reply:
        """Begin a new step, and return the model's reply."""
        trace = self.trace
        trace.report_steps()
        threads.raise_if_cancelled()
        self.model.prepare(messages[: trace.answer.prompt_turns])
        step = trace.begin_step(schemas or [])

        draft = Draft(trace, step, stop_when, self.sends_text)
        on_text = draft.on_text if stop_when or self.sends_text else None
        while True:
            try:
                reply = self.model(messages, schemas, on_text)
                break
            except ContextOverflow:
                if not self.shorten(messages, make_room):
                    raise
        threads.raise_if_cancelled()
        if not self.question_at:
            self.question_at = len(messages) - 1

        reply = replace(reply, text=trace.clean(reply.text), tool_names=self.tool_names)
        trace.reply = reply
        draft.finish(reply.text)
        step.reply = reply.text
        step.native_turn = reply.message
        step.messages = list(messages)
        step.cut_off = reply.cut_off
        step.seconds = trace.step_seconds()
        step.add_tokens(reply.prompt_tokens, reply.completion_tokens)
        return reply

    def shorten(self, messages: list[Message], make_room: MakeRoom) -> bool:
        """Free some of the model's context. Return False if nothing is left to free."""
        count = len(messages)
        question_at = self.question_at or count - 1
        if make_room and make_room():
            self.question_at = question_at - (count - len(messages))
            return True
        return shorten_history(messages, self.trace.answer.prompt_turns, question_at)


@dataclass
class Draft:
    """A reply that is still being written. It sends "text" events, and says when to stop.

    Each check reads the whole text. So the longer the text is, the more it must grow before the
    next check, and the total time stays proportional to its length.
    """

    trace: Trace
    step: Step
    stop_when: StopWhen
    sends_text: bool
    sent: str = ""  # what the "text" events have held so far
    length_when_sent: int = 0
    length_when_tested: int = 0

    def on_text(self, text: str) -> bool:
        """Take the reply so far. Return True to stop the model."""
        threads.raise_if_cancelled()
        if self.sends_text and abs(len(text) - self.length_when_sent) >= len(text) // 200:
            self.length_when_sent = len(text)
            self.send(self.safe_part(text))
        if self.stop_when and abs(len(text) - self.length_when_tested) >= max(4, len(text) // 50):
            self.length_when_tested = len(text)
            return self.stop_when(text)
        return False

    def finish(self, reply: str) -> None:
        """Send what was held back, now that the reply is whole."""
        if self.sends_text:
            self.send(without_thinking(reply.lstrip()).lstrip())

    def safe_part(self, text: str) -> str:
        """Return the text without keys and private thinking, or an end that may become either."""
        text = settings.without_keys(text, self.trace.api_keys)
        end = len(text)
        for key in self.trace.api_keys:
            for length in range(1, len(key)):
                if text.endswith(key[:length]):
                    end = min(end, len(text) - length)
        visible = without_thinking(text[:end].lstrip()).lstrip()
        return UNFINISHED_TAG.sub("", visible)

    def send(self, text: str) -> None:
        """Send the part of the text that is new. After a retry, that is all of it."""
        if self.sent.startswith(text):
            return
        new = text.removeprefix(self.sent)
        self.sent = text
        self.trace.emit(Event("text", new, self.step))
