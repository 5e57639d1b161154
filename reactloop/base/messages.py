"""What a model is sent, in OpenAI's shape, and what it replies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

Message = dict[str, Any]  # {"role": "user", "content": "..."}
Schema = dict[str, Any]  # a tool: {"name": ..., "description": ..., "parameters": {...}}
BYTES_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4  # for its role and its markers
IMAGE_TOKENS = 1000


@dataclass(eq=False, repr=False)
class Reply(str):
    """A model's reply: a string that also tells what it cost and how it ended."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False  # the output limit ended it
    message: Message | None = None  # with native calls: the turn to send back, untouched
    discarded: bool = False  # by the server, which could not read the model's own call
    stopped: bool = False  # by us, before the model had finished
    estimated: bool = False  # its tokens are estimated, since a server counts them only at the end
    observations: Sequence[str | None] = ()  # of a recorded reply: what each of its calls gave
    tool_names: Sequence[str] = ()  # of the agent that asked, so that tidy() knows them

    def __new__(cls, text: str, *details: Any, **named_details: Any) -> Self:
        return super().__new__(cls, text)  # str takes only the text; the dataclass takes the rest

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """Native calls, in OpenAI's shape: {"id": ..., "function": {"name", "arguments"}}."""
        if self.message is None:
            return []
        return list(self.message.get("tool_calls", []))


def add_to_last(messages: list[Message], text: str) -> None:
    """Add a paragraph to the last message.

    It cannot be a new message, because some chat templates refuse two user messages in a row.
    """
    content = messages[-1]["content"]
    if isinstance(content, str):
        content = f"{content}\n\n{text}"
    else:
        content = [*content, {"type": "text", "text": text}]
    messages[-1] = messages[-1] | {"content": content}  # a copy: earlier steps hold the old one


def estimated_tokens(messages: list[Message]) -> int:
    """Estimate the tokens from the bytes. Each provider has its own tokenizer, so it is rough."""
    size = 0
    for message in messages:
        content = message["content"]
        parts = content if isinstance(content, list) else [{"text": content}]
        for part in parts:
            if "image_url" in part:
                size += IMAGE_TOKENS * BYTES_PER_TOKEN
            else:
                size += len(str(part.get("text", part)).encode())
        size += TOKENS_PER_MESSAGE * BYTES_PER_TOKEN
        size += len(json.dumps(message.get("tool_calls", "")))
    return size // BYTES_PER_TOKEN
