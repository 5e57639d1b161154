"""What happens in a run, as it happens. The display, the pages and streams follow these events."""

from collections.abc import Callable
from dataclasses import dataclass

from reactloop.run.answer import Answer, Step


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
