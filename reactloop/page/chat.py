"""The chat page: each browser's conversation with the user's agent, and its approvals.

templates/chat.html draws a Conversation.
"""

import copy
import secrets
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from starlette.routing import Route

from reactloop.base import threads
from reactloop.models import LLM
from reactloop.page.server import draw
from reactloop.page.traces import Trace
from reactloop.run import display
from reactloop.run.answer import Answer, Step
from reactloop.run.approvals import confirming_acts
from reactloop.structured.loop import ReActAgent

# The next call is shown only after a pause, so that a double click cannot approve it unread.
PAUSE_BETWEEN_APPROVALS = 1.0  # seconds
UNSOURCED_NOTE = "unsourced_number: "


@dataclass
class Approval:
    """A call that waits for a person's decision, or has had it."""

    tool: str
    call: str  # as the person is shown it
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_allowed: bool | None = None  # None until the person decides


class Turn:
    """One question and its run, which is made in a thread of its own."""

    def __init__(self, question: str, tab: str) -> None:
        self.trace = Trace(question)
        self.tab = tab  # that asked it
        self.approvals: list[Approval] = []
        self.stopped_because = ""  # a sentence for the log
        self.has_refused = False  # a request came while it ran
        self.last_decision_at = 0.0

    def start(self, agent: ReActAgent, session: str, earlier: "list[Turn]") -> None:
        """Ask the agent, once the calls of any stopped turn have reached the agent's history."""

        def ask() -> Answer:
            while not all(turn.trace.is_over for turn in earlier):
                pause()
            with confirming_acts(self.confirm):
                return agent.run(self.trace.question, session=session)

        self.work = threads.start(lambda: self.trace.record(ask, agent.llm_model))

    def confirm(self, name: str, arguments: dict[str, Any]) -> bool:
        """Wait until the person allows or declines a call. Stop ends the wait."""
        while time.monotonic() < self.last_decision_at + PAUSE_BETWEEN_APPROVALS:
            pause()
        approval = Approval(name, display.call_text(name, arguments))
        self.approvals.append(approval)
        while approval.is_allowed is None:
            pause()
        self.last_decision_at = time.monotonic()
        return approval.is_allowed

    def stop(self, reason: str) -> None:
        """Cancel the run, and keep the reason. Its thread takes a moment to end."""
        self.stopped_because = reason
        self.work.cancel()

    @property
    def is_active(self) -> bool:
        """Return whether it is running, and nobody has stopped it."""
        return not self.trace.is_over and not self.stopped_because

    @property
    def waiting(self) -> Approval | None:
        """Return the call that the person must decide on now."""
        if self.is_active and self.approvals and self.approvals[-1].is_allowed is None:
            return self.approvals[-1]
        return None

    def unreported_calls(self) -> list[Step]:
        """Return the calls whose effect no answer reports, so that they do not stay folded away.

        Those are all the calls of a turn that ended with no answer, and an allowed one that failed.
        """
        calls = [step for step in self.trace.steps if step.ran]
        answer = self.trace.answer
        if not self.is_active and (answer is None or not answer.found):
            return calls
        allowed = {approval.tool for approval in self.approvals if approval.is_allowed}
        return [step for step in calls if step.failed and step.tool in allowed]

    def doubts(self) -> list[str]:
        """Return the notes on numbers in the answer that have no source."""
        notes = [note for step in self.trace.steps for note in step.notes]
        return [note.partition(": ")[2] for note in notes if note.startswith(UNSOURCED_NOTE)]


def pause() -> None:
    """Sleep for a moment, and raise Cancelled if this thread's run was stopped."""
    time.sleep(threads.SLICE)
    threads.raise_if_cancelled()


class Update(BaseModel):
    """What a tab sends, each time that it wants to be drawn."""

    tab: str
    browser: str = ""  # the secret that we gave this browser; empty on its first visit
    action: str = ""  # the button that was pressed
    question: str = ""
    approval: str = ""  # the id of the call that Allow or Decline stood beside


class Conversation:
    """The turns of one browser, which all its tabs show."""

    def __init__(self, agent: ReActAgent, is_after_restart: bool) -> None:
        self.agent = agent
        self.is_after_restart = is_after_restart
        self.session = secrets.token_hex(16)
        self.turns: list[Turn] = []

    @property
    def is_busy(self) -> bool:
        """Return whether the log may still change by itself."""
        return not all(turn.trace.is_over for turn in self.turns)

    @property
    def active(self) -> Turn | None:
        """Return the turn that is running, and was not stopped."""
        return next((turn for turn in self.turns if turn.is_active), None)

    def press(self, update: Update) -> bool:
        """Do what a button asks. Return False if that must wait for the agent."""
        active = self.active
        match update.action:
            case "send" if update.question.strip() and not active:
                turn = Turn(update.question, update.tab)
                turn.start(self.agent, self.session, list(self.turns))
                self.turns.append(turn)
            case "new" if not self.is_busy:
                self.agent.forget(self.session)
                self.turns, self.is_after_restart = [], False
            case "send" | "new" if self.is_busy:
                self.turns[-1].has_refused = True
                return False
            case "allow" | "decline" if active:
                approval = active.waiting
                if approval and approval.id == update.approval:
                    approval.is_allowed = update.action == "allow"
            case "stop" if active:
                active.stop("You stopped this turn.")
        return True


class ChatPage:
    """Keeps a Conversation for each browser."""

    name = "chat"

    def __init__(self, agent: ReActAgent, llm: LLM) -> None:
        self.title = "Chat with your agent" if agent.name == "agent" else f"Chat with {agent.name}"
        self.routes: list[Route] = []
        self.agent = copy.copy(agent)  # the user's own agent keeps its options
        self.agent.llm_model = llm or agent.llm_model
        self.agent.verbose = False
        self.conversations: dict[str, Conversation] = {}
        self.lock = threading.Lock()  # two tabs of a browser may send at once

    def update(self, body: bytes) -> dict[str, Any]:
        """Do what a tab asks, and draw its conversation."""
        update = Update.model_validate_json(body)
        browser = update.browser or secrets.token_hex(16)
        with self.lock:
            if browser not in self.conversations:
                self.conversations[browser] = Conversation(self.agent, bool(update.browser))
            conversation = self.conversations[browser]
            is_done = conversation.press(update)
            is_busy = conversation.is_busy  # asked first, so that a turn's end is never missed
            html = draw(
                "chat.html",
                title=self.title,
                conversation=conversation,
                step_lines=display.step_lines,
                as_data=partial(to_jsonable_python, fallback=str),
            )
        return {"html": html, "is_busy": is_busy, "browser": browser, "is_done": is_done}

    def leave(self, tab: str) -> None:
        """Stop the turn that a closed tab started."""
        with self.lock:
            for conversation in self.conversations.values():
                turn = conversation.active
                if turn and turn.tab == tab:
                    turn.stop("This turn was stopped, because its tab was closed or reloaded.")
