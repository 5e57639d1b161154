"""The only time history is rewritten: when the model says that it no longer fits."""

from reactloop.base.messages import Message
from reactloop.base.notes import note

START, END = 120, 100  # characters kept. The end may say that this is the last step.
MARKER = "\n[shortened to fit the model's context]\n"


def shorten_history(messages: list[Message], start_at: int, question_at: int) -> bool:
    """Free about half of the observations' room, oldest first. False if none is left to free.

    The prompt's messages, which end before `start_at`, and the question stay whole.
    """
    sizes = {
        at: len(message["content"])
        for at, message in enumerate(messages)
        if start_at <= at != question_at
        and message["role"] != "assistant"
        and isinstance(message["content"], str)
        and len(message["content"]) > START + len(MARKER) + END
    }
    to_free = sum(sizes.values()) // 2
    for at, size in sizes.items():
        if to_free > 0:
            content = messages[at]["content"]
            start = max(START, size - to_free - len(MARKER) - END)
            messages[at] = messages[at] | {"content": content[:start] + MARKER + content[-END:]}
            to_free -= size - len(messages[at]["content"])
    if sizes:
        note("overflow", "the context was full, so the oldest observations were shortened")
    return bool(sizes)
