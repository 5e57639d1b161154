"""What happens in a run, as it happens. The display and `ReActAgent.stream` both follow these."""

from collections.abc import Callable
from dataclasses import dataclass

from reactloop.base import settings, threads
from reactloop.run.answer import Answer, Step


@dataclass(frozen=True)
class Event:
    """`kind` says what `text` is.

    "text": the next piece of the model's reply.   "call": a tool's name, just before it runs.
    "observation": what the model is told back.     "answer": the end, with `answer`.
    The display also gets "start" (with `answer`, still empty), "step", "move" and "note".
    """

    kind: str
    text: str = ""
    step: Step | None = None
    answer: Answer | None = None


Listener = Callable[[Event], object]


@dataclass
class Writing:
    """Turns a reply that grows into "text" events, and says when to stop the model."""

    step: Step
    emit: Listener
    keys: list[str]
    stop_when: Callable[[str], bool] | None
    passed_on: str = ""
    tested: int = 0  # its length when `stop_when` last saw it

    def should_stop(self, text: str) -> bool:
        threads.raise_if_cancelled()
        safe = settings.without_keys(text, self.keys)
        begun = (n for key in self.keys for n in range(1, len(key)) if safe.endswith(key[:n]))
        self.pass_on(safe[: len(safe) - max(begun, default=0)])  # what may be a key's start waits
        if not self.stop_when or abs(len(text) - self.tested) < max(4, len(text) // 50):
            return False  # each test reads the whole text, so a long one is tested less often
        self.tested = len(text)
        return self.stop_when(text)

    def pass_on(self, text: str) -> None:
        new = text.removeprefix(self.passed_on)  # all of it, if a retry began the reply again
        self.passed_on = text
        if new:
            self.emit(Event("text", new, self.step))
