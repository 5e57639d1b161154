"""One browser's conversation with an agent: its turns, and the approvals that they ask for."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from reactloop.base import threads
from reactloop.page.traces import Trace
from reactloop.run import display
from reactloop.run.answer import Answer
from reactloop.run.supervision import confirming_acts
from reactloop.structured.loop import ReActAgent

# The next call is shown only after a pause, so that a double click cannot approve it unread.
PAUSE_BETWEEN_APPROVALS = 1.0  # seconds


@dataclass
class Approval:
    """A call that waits for a person's decision, or has had it."""

    tool: str
    call: str  # as the person is shown it
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    is_allowed: bool | None = None  # None until the person decides


class Turn:
    """One question and its run, which is made in a thread of its own."""

    def __init__(
        self, agent: ReActAgent, session: str, question: str, tab: str, previous: "Turn | None"
    ) -> None:
        self.agent, self.session, self.tab = agent, session, tab
        self.trace = Trace(question)
        self.approvals: list[Approval] = []
        self.stopped_because = ""  # a sentence for the log
        self.last_decision_at = 0.0
        self.previous = previous  # a stopped turn that has not ended yet
        self.work = threads.start(lambda: self.trace.record(self.run, agent.llm_model))

    @property
    def has_ended(self) -> bool:
        """Return whether its thread has ended. After Stop, that takes a moment."""
        return self.work.future.done()

    @property
    def is_active(self) -> bool:
        """Return whether it is running, and nobody has stopped it."""
        return not self.has_ended and not self.stopped_because

    def run(self) -> Answer:
        """Ask the agent, once the calls of a stopped turn have reached the agent's history."""
        while self.previous and not self.previous.has_ended:
            pause()
        with confirming_acts(self.confirm):
            return self.agent.run(self.trace.question, session=self.session)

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

    def waiting_approval(self) -> Approval | None:
        """Return the call that the person must decide on now."""
        if self.is_active and self.approvals and self.approvals[-1].is_allowed is None:
            return self.approvals[-1]
        return None

    def stop(self, reason: str) -> None:
        """Cancel the run, and keep the reason."""
        if self.is_active:
            self.stopped_because = reason
            self.work.cancel()


def pause() -> None:
    """Sleep for a moment, and raise Cancelled if this thread's run was stopped."""
    time.sleep(threads.SLICE)
    threads.raise_if_cancelled()


class Conversation:
    """All that the chat page of one browser is drawn from."""

    def __init__(self, agent: ReActAgent, opening: str = "") -> None:
        self.agent = agent
        self.session = secrets.token_hex(16)
        self.opening = opening  # a sentence ahead of the first turn
        self.turns: list[Turn] = []
        self.refused_during: Turn | None = None  # a question was sent while this turn ran
        self.lock = threading.Lock()  # two tabs of a browser may send at once

    @property
    def last_turn(self) -> Turn | None:
        """Return the newest turn."""
        return self.turns[-1] if self.turns else None

    @property
    def is_busy(self) -> bool:
        """Return whether the log may still change by itself."""
        return any(not turn.has_ended for turn in self.turns)

    def waiting_approval(self) -> Approval | None:
        """Return the call that the person must decide on now."""
        return self.last_turn.waiting_approval() if self.last_turn else None

    def send(self, question: str, tab: str) -> bool:
        """Start a turn, and return True; unless the question is empty, or a turn is running."""
        with self.lock:
            if not question.strip():
                return False
            if self.last_turn and self.last_turn.is_active:
                self.refused_during = self.last_turn
                return False
            unfinished = next((turn for turn in self.turns if not turn.has_ended), None)
            self.turns.append(Turn(self.agent, self.session, question, tab, unfinished))
            return True

    def decide(self, approval_id: str, is_allowed: bool) -> None:
        """Allow or decline the call that was shown. A press for any other call does nothing."""
        with self.lock:
            approval = self.waiting_approval()
            if approval and approval.id == approval_id:
                approval.is_allowed = is_allowed

    def stop(self) -> None:
        """Stop the turn that is running."""
        if self.last_turn:
            self.last_turn.stop("You stopped this turn.")

    def close_tab(self, tab: str) -> None:
        """Stop the running turn, if this tab started it."""
        if self.last_turn and self.last_turn.tab == tab:
            self.last_turn.stop("This turn was stopped, because its tab was closed or reloaded.")

    def start_again(self) -> None:
        """Empty the log, and let the agent forget. A running turn must end first."""
        with self.lock:
            if self.is_busy:
                self.refused_during = self.last_turn
                return
            self.agent.forget(self.session)
            self.session, self.opening, self.turns = secrets.token_hex(16), "", []
