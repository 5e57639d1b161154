"""The three grades of an answer, and the words that take back what an answer says."""

import re
from enum import IntEnum


class Grade(IntEnum):
    """The grades are ordered, so max() gives the best of several, and min() the worst."""

    WRONG = 0
    UNSURE = 1  # our rules cannot tell, and a person should look
    RIGHT = 2


DOUBT = re.compile(
    r"\b(?:(?:could|might|may) be|perhaps|maybe|possibly|either|not sure|unsure|unclear|whether"
    r"|(?:could|can|do|did) ?n[o'’]t (?:find|know|tell|determine|confirm)|unable to)\b",
    re.IGNORECASE,
)
# The end of a text that denies what comes next: "not 5", "never exactly $5", "instead of (B)".
DENIAL_BEFORE = re.compile(
    r"(?:\b(?:not|cannot|never|neither|nor|no longer|rather than|instead of|pas)|n[’']t)"
    r" (?:\w+ |equal to )?[-$€£(]?\Z",
    re.IGNORECASE,
)
# The start of a text that denies what came before: "12 is wrong", "12 km isn't the answer".
DENIAL_AFTER = re.compile(
    r"\)?(?: \w+)? (?:is|was|are|would be)"
    r"(?: wrong| incorrect| false|(?: not|n[’']t) (?:right|correct|true|it|the)\b)",
    re.IGNORECASE,
)


def is_denied(text: str, start: int, end: int) -> bool:
    """Return whether the words around text[start:end] say that it is not the answer."""
    before = text[max(0, start - 60) : start]
    return bool(DENIAL_BEFORE.search(before) or DENIAL_AFTER.match(text, end))
