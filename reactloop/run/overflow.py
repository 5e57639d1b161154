"""The only time that history is rewritten: when the model says that it no longer fits."""

from reactloop.base.messages import Message
from reactloop.base.notes import note

KEPT_START = 120  # characters
KEPT_END = 100  # the end may tell the model that this is its last step
MARKER = "\n[shortened to fit the model's context]\n"
SHORTEST = KEPT_START + len(MARKER) + KEPT_END


def shorten_history(messages: list[Message], start_at: int, question_at: int) -> bool:
    """Cut the observations to about half, oldest first. Return False if none can be cut.

    The prompt's messages, which end before `start_at`, and the question stay whole.
    """
    long_ones = [
        position
        for position in range(start_at, len(messages))
        if position != question_at and can_be_shortened(messages[position])
    ]
    if not long_ones:
        return False

    to_free = sum(len(messages[position]["content"]) for position in long_ones) // 2
    for position in long_ones:
        if to_free <= 0:
            break
        content = messages[position]["content"]
        kept = max(KEPT_START, len(content) - to_free - len(MARKER) - KEPT_END)
        shorter = content[:kept] + MARKER + content[-KEPT_END:]
        messages[position] = messages[position] | {"content": shorter}
        to_free -= len(content) - len(shorter)
    note("overflow", "the context was full, so the oldest observations were shortened")
    return True


def can_be_shortened(message: Message) -> bool:
    """Return whether a message is long text that the model did not write itself."""
    content = message["content"]
    return message["role"] != "assistant" and isinstance(content, str) and len(content) > SHORTEST
