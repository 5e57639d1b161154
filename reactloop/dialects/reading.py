"""What was read in a reply."""

from dataclasses import dataclass


class Unreadable(Exception):
    """The reply is in doubt, so nothing is run. The message tells the model why."""


@dataclass(frozen=True)
class Move:
    """A reply's first call or answer. One with neither says what the `problem` is."""

    end: int = 0  # in the reply
    tool: str | None = None
    argument: str = ""
    answer: str | None = None
    thought: str | None = None
    written: str = ""  # the argument before it was unwrapped: city="Oslo"
    start: int = 0
    lead: str = ""  # the text ahead of any move or Observation
    said: str = ""  # the reply up to the move's end, less an Observation of its own
    invented: str = ""  # that Observation
    problem: str = "it has neither an Action nor a Final Answer"


@dataclass(frozen=True)
class Tidied:
    """A reply, ready for agent.py's patterns."""

    text: str  # its thought and its first move, in the taught format
    original: str  # the same part in the model's own spelling, for the conversation
    cut_off: bool  # the output limit may have ended it in the middle of that move
    invented: str  # an Observation that the model wrote ahead of its move
    problem: str  # why the patterns find no move in it, if they find none
    written: str  # a respelled call's arguments as they were: city="Oslo", days=2
    respelled: bool
    dropped: dict[str, str]  # each part that was cut, by the name of its note
