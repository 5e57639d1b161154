"""ReActAgent: the same loop as agent.py, with JSON schemas in place of prose and patterns."""

import copy
import math
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import EllipsisType
from typing import Any, Never, cast

from reactloop.base import threads
from reactloop.base.errors import Cancelled, InputError
from reactloop.base.notes import announce
from reactloop.run.answer import Answer
from reactloop.run.call import current_caller
from reactloop.run.history import Turn, turns_of
from reactloop.run.provenance import unsourced
from reactloop.run.tool import Delegate, ToolsByName
from reactloop.run.trace import Event
from reactloop.structured import streams
from reactloop.structured.options import Options, refuse_unknown
from reactloop.structured.request import Image
from reactloop.structured.responses import LLMState
from reactloop.structured.rounds import Rounds, last_words

NEEDS_SESSION = (
    "This agent has long-term memory, which is kept for each session. Name one, as in "
    'agent.run(question, session="default"), or pass session=None to save nothing.'
)


@dataclass(kw_only=True, eq=False)
class ReActAgent(Options, Delegate):
    """An agent that keeps conversations and calls typed tools. `Options` lists its options."""

    def __post_init__(self) -> None:
        if isinstance(self.tools, Iterator):
            self.tools = list(self.tools)  # every run reads them again
        ToolsByName(self.tools)  # so that a fault in them is reported now
        self.check()
        self.sessions: dict[str, deque[Turn]] = {}
        self.semaphores: dict[int, threading.Semaphore] = {}  # by size: the option may be changed

    def loop(self, rounds: Rounds) -> Answer:
        """Reason and act, until an answer is accepted or the rounds run out."""
        for _ in range(self.max_react_rounds):
            response = rounds.reason()  # a format error has already gone back to the model
            answer = response.output if response.state == LLMState.ANSWER else None
            if response.state == LLMState.TOOL_CALL:
                answer = rounds.act(response.output)  # None, unless trust_mode takes the result
            if answer is not None and rounds.accepts(answer):
                return rounds.finish(answer)
            if rounds.is_stuck():
                return rounds.give_up("stuck")
        return rounds.give_up("max_steps")

    def run(
        self,
        question: str,
        *,
        session: str | EllipsisType | None = ...,  # the dots mean that it was not given
        after: Answer | None = None,
        images: Iterable[Image] = (),
        output_type: Any = None,
        **unknown: Never,
    ) -> Answer:
        """Answer a question. The run stands alone, unless it is given `session` or `after`.

        `session` names a conversation that this agent keeps. `after` is an earlier answer, whose
        conversation goes on without the agent keeping anything.
        """
        refuse_unknown(unknown, ["session", "after", "images", "output_type"], "run")
        if session is ...:
            if self.memory:
                raise InputError(NEEDS_SESSION)
            session = None
        if output_type is None:
            output_type = self.output_type
        conversation = self.conversation_for(session, after)
        return self.answer(Rounds(self, question, conversation, session, images, output_type))

    async def arun(self, question: str, **options: Any) -> Answer:
        """Do `run` for async code. Async tools and hooks run on the caller's event loop."""
        run = partial(self.run, question, **options)
        (end,) = [event async for event in streams.awaited_events(run, is_live=False)]
        return cast(Answer, end.answer)

    def stream(self, question: str, **options: Any) -> Iterator[Event]:
        """Do `run` as events. It goes on only as they are taken, so leaving the loop stops it."""
        return streams.events(partial(self.run, question, **options))

    def astream(self, question: str, **options: Any) -> AsyncIterator[Event]:
        """Do `stream` for async code."""
        return streams.awaited_events(partial(self.run, question, **options))

    def conversation_for(self, session: str | None, after: Answer | None) -> deque[Turn]:
        """Return the earlier turns of a run."""
        turns: deque[Turn] = deque(maxlen=self.short_memory_size)
        if after is None:
            return turns if session is None else self.sessions.setdefault(session, turns)
        if not isinstance(after, Answer) or after.agent != "structured":
            raise InputError("after takes an answer of a ReActAgent, as it was returned or loaded.")
        if session is not None and not self.memory:  # with memory, it says whose memory
            raise InputError("session and after each give the conversation. Pass only one.")
        for turn in turns_of(after, last_words(after)):
            turns.append(without_exchanges(turn) if self.is_discard_react_memory else turn)
        return turns

    def answer(self, rounds: Rounds) -> Answer:
        """Run the loop within this agent's limits, and show it."""
        with self.free_slot(), rounds.watched(self.verbose, self.on_step):
            try:
                with threads.time_limit(self.max_seconds or math.inf):
                    rounds.open()
                    answer = self.loop(rounds)
            except Cancelled:
                threads.raise_if_cancelled()  # our caller cancelled the run, and not max_seconds
                answer = rounds.give_up("max_seconds")
            # What is saved will be believed later, so its numbers must have sources.
            if self.memory and is_grounded(answer, rounds.earlier_sources):
                self.memory.remember(answer.question, answer.text, rounds.session)
            return answer

    @contextmanager
    def free_slot(self) -> Iterator[None]:
        """Wait until fewer than `semaphore` runs are in progress, if that option is given."""
        if self.semaphore is None:
            yield
            return
        semaphore = self.semaphores.setdefault(self.semaphore, threading.Semaphore(self.semaphore))
        while not semaphore.acquire(timeout=threads.SLICE):
            threads.raise_if_cancelled()
        try:
            yield
        finally:
            semaphore.release()

    def standalone_copy(self) -> "ReActAgent":
        """Return a copy that shares no conversation, memory or semaphore with this agent."""
        fresh = copy.copy(self)
        fresh.sessions = {}
        fresh.semaphores = {}
        fresh.memory = None
        return fresh

    def forget(self, session: str = "default") -> None:
        """End a conversation, and free what it holds."""
        self.sessions.pop(session, None)

    def as_tool(self, *, share_conversation: bool = False) -> Callable[[str], str]:
        """Return this agent as a tool. `tools=[agent]` is short for `tools=[agent.as_tool()]`."""
        if not self.desc:
            raise InputError(f"Give the agent {self.name} a desc, to tell its caller its job.")

        def ask(query: str) -> str:
            caller = calling_run()
            session = caller.session if caller else None
            if self.memory and session is None:
                announce("memory_error", f"{self.name} saves nothing: its caller has no session")
            turns: deque[Turn] = deque()
            if share_conversation and caller:
                # The exchanges are left out, because they call tools that only the caller has.
                turns.extend(map(without_exchanges, caller.history.turns))
                query = f"The user asked: {caller.question}\nYour part of it: {query}"
            answer = self.answer(Rounds(self, query, turns, session, (), self.output_type))
            return str(answer) if answer.found else f"Error: {answer}"

        ask.__name__ = self.name
        ask.__doc__ = self.desc
        ask.agent = self  # type: ignore[attr-defined]  # an evaluation looks inside it
        return ask


def without_exchanges(turn: Turn) -> Turn:
    """Return a turn with only its question and its answer."""
    return Turn([turn.messages[0], turn.messages[-1]], turn.sources)


def calling_run() -> Rounds | None:
    """Return the nearest run of a ReActAgent among the callers of the tool that is running."""
    caller = current_caller()
    while caller and not isinstance(caller.run, Rounds):
        caller = caller.run.caller
    return caller.run if caller else None


def is_grounded(answer: Answer, earlier: list[str]) -> bool:
    """Return whether each number of the answer comes from the user, or from a call that worked.

    It is False if there is no answer, or if every call failed. A sub-agent's result counts only
    if it is grounded itself. `earlier` are the sources of the conversation's earlier turns.
    """
    calls = [step for step in answer.steps if step.ran]
    good_calls = [
        step
        for step in calls
        if not step.failed and all(is_grounded(inner, []) for inner in step.inner)
    ]
    if not answer.found or (calls and not good_calls):
        return False
    observations = [step.observation or "" for step in good_calls]
    return not unsourced(answer.text, [*earlier, answer.question, *observations])
