"""The results of reading a reply."""

from dataclasses import dataclass

NO_MOVE = "it has neither an Action nor a Final Answer"


class Unreadable(Exception):
    """The reply is in doubt, so nothing is run. The message tells the model why."""


@dataclass
class Move:
    """A reply's first call or answer. If the reply has neither, `problem` says why."""

    end: int
    start: int = 0
    text: str = ""  # what agent.py's patterns are given to read. It is empty if there is no move
    said: str = ""  # the reply up to the end of the move
    answer: str | None = None
    written: str = ""  # a call's argument with its quotes or its keyword: city="Oslo"
    thought: str | None = None  # only if the move is JSON that holds its thought
    problem: str = NO_MOVE
