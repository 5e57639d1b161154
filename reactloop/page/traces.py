"""Following a run while it is made, so that a page can draw the run at any moment."""

import secrets
from collections.abc import Callable

from reactloop.base import settings
from reactloop.base.errors import Cancelled, InputError, ModelError
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer, Step
from reactloop.run.events import Event
from reactloop.run.supervision import listening

READING = "The model is reading…"
WRITING = "The model is writing…"
RETRY_NOTE = "retry: "


def error_text(error: BaseException) -> str:
    """Return an error's message for a page: short, and without any API key."""
    is_ours = isinstance(error, InputError | ModelError)
    text = str(error) if is_ours else f"{type(error).__name__}: {error}"
    try:
        return shorten(settings.without_keys(text), 600)
    except InputError as unreadable_settings:  # the keys are not known, so `text` is not safe
        return str(unreadable_settings)


class Activity:
    """What a run is doing now, as its own events tell."""

    def __init__(self) -> None:
        self.model: Model | None = None
        self.latest = ""  # empty until the model is sent its first request

    def hear(self, event: Event) -> None:
        """Take in the run's next event."""
        if event.kind == "start":
            self.latest = ""
        elif event.kind in ("step", "observation"):
            self.latest = READING
        elif event.kind == "text":
            self.latest = WRITING
        elif event.kind == "call":
            self.latest = f"The tool {event.text} is running…"
        elif event.kind == "note" and event.text.startswith(RETRY_NOTE):
            self.latest = f"Waiting to retry: {event.text.removeprefix(RETRY_NOTE)}…"

    def sentence(self) -> str:
        """Return the activity as a sentence. At first the model may be downloading or loading."""
        delay = self.model.delay() if self.model else ""
        return self.latest or delay or "Starting…"


class Trace:
    """One run as far as it has come. The run's thread writes to it, and a page reads it."""

    def __init__(self, question: str) -> None:
        self.id = secrets.token_hex(8)
        self.question = question
        self.left_out: list[str] = []
        self.steps: list[Step] = []
        self.activity = Activity()
        self.open_step: Step | None = None  # the step that the model was last asked for
        self.pieces: list[str] = []  # of that step's reply
        # A run ends in one of three ways.
        self.answer: Answer | None = None
        self.error = ""
        self.is_stopped = False

    @property
    def is_over(self) -> bool:
        """Return whether the run has ended, failed or been stopped."""
        return self.answer is not None or bool(self.error) or self.is_stopped

    def replied_steps(self) -> list[Step]:
        """Return the steps for which the model's whole reply has arrived."""
        return [step for step in self.steps if has_reply(step)]

    def unfinished_reply(self) -> str:
        """Return the text that the model is writing, or was writing when the run ended."""
        if self.open_step is None or has_reply(self.open_step):
            return ""
        return "".join(self.pieces)

    def record(self, run: Callable[[], Answer], llm: LLM) -> None:
        """Make a run in this thread, and keep its steps and the way it ends."""
        try:
            self.activity.model = load_model(llm)
            with listening(self.hear):
                self.finish(run())
        except Cancelled:
            self.is_stopped = True
        except (Exception, SystemExit) as error:  # a student's code may raise anything
            self.error = error_text(error)

    def finish(self, answer: Answer) -> None:
        """Take over a whole run."""
        self.steps, self.left_out, self.answer = list(answer.steps), answer.left_out, answer

    def hear(self, event: Event) -> None:
        """Take in the run's next event."""
        self.activity.hear(event)
        if event.kind == "start" and event.answer is not None:
            self.left_out = event.answer.left_out
        elif event.kind == "step":
            self.pieces, self.open_step = [], event.step
        elif event.kind == "text":
            self.pieces.append(event.text)
        elif event.kind == "note" and event.text.startswith(RETRY_NOTE):
            self.pieces = []  # the reply begins again
        if event.kind in ("step", "move") and event.step:
            is_known = any(step is event.step for step in self.steps)
            if not is_known:
                self.steps.append(event.step)


def has_reply(step: Step) -> bool:
    """Return whether the model has replied at this step."""
    return bool(step.reply or step.tool or step.observation)
