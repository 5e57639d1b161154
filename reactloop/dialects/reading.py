"""The results of reading a reply."""

from dataclasses import dataclass, field

NO_MOVE = "it has neither an Action nor a Final Answer"


class Unreadable(Exception):
    """The reply is in doubt, so nothing is run. The message tells the model why."""


@dataclass(frozen=True)
class Move:
    """A reply's first call or answer. If the reply has neither, `problem` says why."""

    # What the move is.
    tool: str | None = None
    argument: str = ""
    written: str = ""  # the argument with its quotes or its keyword: city="Oslo"
    answer: str | None = None
    problem: str = NO_MOVE

    # Where it stands in the reply.
    start: int = 0
    end: int = 0

    # What stands before it.
    thought: str | None = None
    lead: str = ""  # the text before any move or Observation
    invented: str = ""  # the text of an Observation that the model wrote itself
    said: str = ""  # the reply up to the end of the move, without that Observation

    # What agent.py's patterns are given to read.
    text: str = ""
    respelled: bool = False


@dataclass(frozen=True)
class Tidied:
    """A reply that is ready for agent.py's patterns."""

    text: str  # its thought and its first move, in the taught format
    original: str  # the same part in the model's own spelling, for the conversation
    problem: str  # why the patterns find no move in it, if they find none
    cut_off: bool = False  # the output limit may have ended it in the middle of the move
    invented: str = ""  # an Observation that the model wrote before its move
    written: str = ""  # a call's arguments as the model wrote them: city="Oslo", days=2
    respelled: bool = False
    dropped: dict[str, str] = field(default_factory=dict)  # each cut part, by its note's name
