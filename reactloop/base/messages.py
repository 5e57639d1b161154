"""What a model is sent, in OpenAI's shape, and what it replies."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

Message = dict[str, Any]  # {"role": "user", "content": "..."}
Schema = dict[str, Any]  # a tool: {"name": ..., "description": ..., "parameters": {...}}
IMAGE_TOKENS = 1000


@dataclass(eq=False, repr=False)
class Reply(str):
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False
    message: Message | None = None  # with native calls: the turn to send back, untouched
    discarded: bool = False  # by the server, which could not read the model's own call
    stopped: bool = False  # by us, before the model had finished
    estimated: bool = False  # its tokens, since the server counts them only at the end
    observations: Sequence[str | None] = ()  # of a recorded reply: what each of its calls gave

    def __new__(cls, text: str, *details: Any, **named_details: Any) -> Self:
        return super().__new__(cls, text)

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """Native calls, in OpenAI's shape: {"id": ..., "function": {"name", "arguments"}}."""
        return list((self.message or {}).get("tool_calls", []))


def add_to_last(messages: list[Message], text: str) -> None:
    """Some chat templates refuse two user messages in a row, so the unsent one is extended."""
    content = messages[-1]["content"]
    added = f"\n\n{text}" if isinstance(content, str) else [{"type": "text", "text": text}]
    messages[-1] = messages[-1] | {"content": content + added}


def estimated_tokens(messages: list[Message]) -> int:
    """At four bytes a token: each provider has its own tokenizer."""
    size = 0
    for message in messages:
        content = message["content"]
        for part in content if isinstance(content, list) else [{"text": content}]:
            is_image = "image_url" in part
            size += 4 * IMAGE_TOKENS if is_image else len(str(part.get("text", part)).encode())
        size += 16 + len(json.dumps(message.get("tool_calls", "")))
    return size // 4
