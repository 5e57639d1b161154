"""Following a reply while the model writes it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reactloop.base import settings, threads
from reactloop.dialects.packaging import without_thinking
from reactloop.run.answer import Step
from reactloop.run.trace import Event, Trace

StopWhen = Callable[[str], bool] | None  # is given the reply so far. True stops the model

# An end of the text that may grow into a tag for private thinking: "<thi", "[THI" or "◁thi".
# gpt-oss may begin its thinking with the bare word "analysis".
UNFINISHED_TAG = re.compile(
    r"<[\w/|:]{0,30}\Z|[\[◁]/?[think]{0,5}\Z|\A(?:a|an|ana|anal|analy|analys|analysi)\Z",
    re.IGNORECASE,
)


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
