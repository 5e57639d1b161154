"""Following a run while it is made, so that a page can draw the run at any moment."""

import secrets
from collections.abc import Callable

from reactloop.base import settings
from reactloop.base.errors import Cancelled, InputError, ModelError
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer, Step
from reactloop.run.trace import Event, listening

READING = "The model is reading…"
RETRY_NOTE = "retry: "


def error_text(error: BaseException) -> str:
    """Return an error's message for a page: short, and without any API key."""
    is_ours = isinstance(error, InputError | ModelError)
    text = str(error) if is_ours else f"{type(error).__name__}: {error}"
    try:
        return shorten(settings.without_keys(text), 600)
    except InputError as unreadable_settings:  # the keys are not known, so `text` is not safe
        return str(unreadable_settings)


class Trace:
    """One run as far as it has come. The run's thread writes to it, and a page reads it."""

    def __init__(self, question: str) -> None:
        self.id = secrets.token_hex(8)
        self.question = question
        self.model: Model | None = None
        self.steps: list[Step] = []  # those for which the model's whole reply has arrived
        self.writing = ""  # the reply of the next step, so far
        self.doing = ""  # empty until the model is sent its first request
        # A run ends in one of three ways.
        self.answer: Answer | None = None
        self.error = ""
        self.is_stopped = False

    @property
    def is_over(self) -> bool:
        """Return whether the run has ended, failed or been stopped."""
        return self.answer is not None or bool(self.error) or self.is_stopped

    @property
    def activity(self) -> str:
        """Say what the run is doing. At first the model may be downloading or loading."""
        delay = self.model.delay() if self.model else ""
        return self.doing or delay or "Starting…"

    def record(self, run: Callable[[], Answer], llm: LLM) -> None:
        """Make a run in this thread, and keep its steps and the way it ends."""
        try:
            self.model = load_model(llm)
            with listening(self.hear):
                self.finish(run())
        except Cancelled:
            self.is_stopped = True
        except (Exception, SystemExit) as error:  # a student's code may raise anything
            self.error = error_text(error)

    def finish(self, answer: Answer) -> None:
        """Take over a whole run."""
        self.steps, self.writing, self.answer = answer.steps, "", answer

    def hear(self, event: Event) -> None:
        """Take in the run's next event."""
        if event.kind == "step":
            self.doing, self.writing = READING, ""
        elif event.kind == "text":
            self.doing = "The model is writing…"
            self.writing += event.text
        elif event.kind == "call":
            self.doing = f"The tool {event.text} is running…"
        elif event.kind == "note" and event.text.startswith(RETRY_NOTE):
            self.doing, self.writing = event.text.removeprefix(RETRY_NOTE), ""
        elif event.kind in ("move", "observation") and event.step:
            self.doing, self.writing = READING, ""
            if all(step is not event.step for step in self.steps):
                self.steps.append(event.step)
