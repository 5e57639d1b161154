"""ReActAgent: the same loop as agent.py, with JSON schemas in place of prose and patterns."""

import copy
import math
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from reactloop.base import cached, threads
from reactloop.base.errors import Cancelled, InputError
from reactloop.run.answer import Answer
from reactloop.run.calls.registry import Delegate, ToolsByName
from reactloop.run.events import Event, Listener
from reactloop.run.guards import is_stuck
from reactloop.structured import streams
from reactloop.structured.history import History, Turn
from reactloop.structured.images import Image
from reactloop.structured.options import Options
from reactloop.structured.places import Places
from reactloop.structured.responses import LLMState
from reactloop.structured.rounds import Rounds, rounds_in_hand


@dataclass(kw_only=True, eq=False)
class ReActAgent(Options, Delegate):
    """An agent that keeps conversations and calls typed tools. `Options` lists its options."""

    def __post_init__(self) -> None:
        self.tools = list(self.tools) if isinstance(self.tools, Iterator) else self.tools
        ToolsByName(self.tools)  # a fault in them is told now
        self.check()
        self.sessions: dict[str, History] = {}
        self.places = Places()

    def loop(self, rounds: Rounds) -> Answer:
        for _ in range(self.max_react_rounds):
            response = rounds.reason()  # a format error has already gone back to the model
            answer = response.output if response.state == LLMState.ANSWER else None
            if response.state == LLMState.TOOL_CALL:
                answer = rounds.act(response.output)  # None, unless trust_mode takes the result
            if answer is not None and rounds.accepts(answer):
                return rounds.run.finish(answer)
            if is_stuck(rounds.run):
                return rounds.run.give_up("stuck")
        return rounds.run.give_up("max_steps")

    def run(
        self,
        question: str,
        *,
        session: str | None = "default",
        images: Iterable[Image] = (),
        output_type: Any = None,
        listener: Listener | None = None,
    ) -> Answer:
        """Answer within the conversation named `session`. With None, it stands alone."""
        history = History(self)
        if session is not None:
            history = self.sessions.setdefault(session, history)
        return self.answer(Rounds(self, question, history, session, images, output_type), listener)

    async def arun(self, question: str, **options: Any) -> Answer:
        """`run` for async code. Async tools and hooks run on the caller's event loop."""
        return await threads.in_thread(partial(self.run, question, **options))

    def stream(self, question: str, **options: Any) -> Iterator[Event]:
        """`run`, as events. It goes on only as they are taken, so leaving the loop stops it."""
        return streams.events(partial(self.run, question, **options))

    def astream(self, question: str, **options: Any) -> AsyncIterator[Event]:
        """`stream` for async code."""
        return streams.awaited_events(partial(self.run, question, **options))

    def answer(self, rounds: Rounds, listener: Listener | None = None) -> Answer:
        listener = partial(rounds.hand_over, listener) if listener else None
        with self.places.taken(self.semaphore, listener) as following:
            try:
                with rounds.run.watched(self.verbose, self.on_step, following):
                    answer = self.in_time(rounds)
                    rounds.remember(answer)
                    return answer
            finally:
                rounds.keep_turn()

    def in_time(self, rounds: Rounds) -> Answer:
        try:
            with threads.time_limit(self.max_seconds or math.inf):
                rounds.open()
                return self.loop(rounds)
        except Cancelled:
            threads.raise_if_cancelled()  # by our caller, and not by the limit
            return rounds.run.give_up("max_seconds")

    def standalone_copy(self) -> "ReActAgent":
        """Return a copy that shares no conversation, memory or semaphore with this agent."""
        fresh = copy.copy(self)
        fresh.sessions, fresh.places, fresh.memory = {}, Places(), None
        return fresh

    def forget(self, session: str = "default") -> None:
        """End a conversation, and free what it holds."""
        self.sessions.pop(session, None)

    def as_tool(self, *, share_conversation: bool = False) -> Callable[[str], Any]:
        """This agent as another's tool. `tools=[agent]` is short for `tools=[agent.as_tool()]`."""
        if not self.desc:
            raise InputError(f"Give the agent {self.name} a desc, to tell its caller its use.")

        if isinstance(self.prompt, PathLike):
            cached.in_use.add(Path(self.prompt).resolve())

        def ask(query: str) -> str:
            history, caller = History(self), rounds_in_hand.get()
            if share_conversation and caller:  # without the steps, whose tools are the caller's
                turns = caller.history.turns
                history.turns.extend(Turn(t.question, [], t.answer, t.sources) for t in turns)
                query = f"The user asked: {caller.run.question}\nYour part of it: {query}"
            answer = self.answer(Rounds(self, query, history, caller.session if caller else None))
            return str(answer) if answer.found else f"Error: {answer}"

        ask.__name__, ask.__doc__ = self.name, self.desc
        return ask
