"""Claude, through the `anthropic` SDK: our messages into its blocks, and back."""

import hashlib
import json
from functools import lru_cache
from typing import Any

import anthropic

from reactloop.base import settings
from reactloop.base.errors import ModelError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.base.text import encodable
from reactloop.models.hosted import faults
from reactloop.models.protocol import Model, OnText, stopped_reply
from reactloop.models.providers import Provider

MAX_REPLY_TOKENS = 8192  # thinking included
UNFINISHED = ("max_tokens", "model_context_window_exceeded", "pause_turn")


@lru_cache(maxsize=4)
def connect(url: str, key: str, seconds: float) -> anthropic.Anthropic:
    timeout = anthropic.Timeout(seconds, connect=5)
    return anthropic.Anthropic(
        base_url=url,
        api_key=key,
        max_retries=0,
        timeout=timeout,
        http_client=faults.http_client(anthropic, url),
    )


class ClaudeModel(Model):
    native_tools = True

    def __init__(self, provider: Provider, url: str, key: str, model: str) -> None:
        self.provider, self.model, self.name = provider, model, f"anthropic:{model}"
        self.address = url
        self.client = connect(url, key, settings.number("REACT_MODEL_TIMEOUT", provider.seconds))

    def for_openai(self) -> tuple[str, str, str]:
        return f"{self.address.rstrip('/')}/v1", str(self.client.api_key), self.model

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        request: dict[str, Any] = {"model": self.model, "max_tokens": MAX_REPLY_TOKENS}
        if system := [message["content"] for message in messages if message["role"] == "system"]:
            request["system"] = "\n\n".join(system)
        if schemas:
            request["tools"] = [
                {
                    "name": s["name"],
                    "description": s["description"],
                    "input_schema": s["parameters"],
                }
                for s in schemas
            ]
        request["messages"], before = turns(messages, request)
        reply = faults.reaching(
            lambda: self.send(request, messages, on_text), self.provider, self.model
        )
        if reply.message:
            reply.message["after"] = before
        return reply

    def send(
        self, request: dict[str, Any], messages: list[Message], on_text: OnText | None
    ) -> Reply:
        if not on_text:
            return as_ours(self.client.messages.create(**request))
        with self.client.messages.stream(**request) as stream:
            if "json" in stream.response.headers.get("content-type", ""):  # it cannot stream
                return as_ours(
                    anthropic.types.Message.construct(**json.loads(stream.response.read()))
                )
            text = ""
            for piece in stream.text_stream:
                if on_text(text := text + piece):
                    return stopped_reply(encodable(text), messages)
            return as_ours(stream.get_final_message())


def turns(messages: list[Message], request: dict[str, Any]) -> tuple[list[Message], str]:
    """Claude wants all the results of a turn in one user message, ahead of any text.

    A thinking block is signed for all that came before it, so it is left out once that differs.
    The digest that tells is returned too.
    """
    merged: list[Message] = []
    before = hashlib.sha256(json.dumps(request).encode())
    for message in (message for message in messages if message["role"] != "system"):
        role, content = "assistant" if message["role"] == "assistant" else "user", blocks(message)
        if message.get("after") != before.hexdigest():
            content = [block for block in content if "thinking" not in block["type"]]
        before.update(json.dumps([role, content]).encode())
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += content
        else:
            merged.append({"role": role, "content": content})
    return merged, before.hexdigest()


def blocks(message: Message) -> list[dict[str, Any]]:
    content = message["content"]
    if "blocks" in message:  # its own turn goes back untouched, thinking and signatures included
        return list(message["blocks"])
    if message["role"] == "tool":
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
        return [result | {"is_error": content.startswith("Error:")}]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [part if part["type"] == "text" else image(part["image_url"]["url"]) for part in content]


def image(url: str) -> dict[str, Any]:
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    kind, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}


def as_ours(response: Any) -> Reply:
    if getattr(response, "content", None) is None:
        raise faults.BadResponse(f"the response is no message: {response!r:.120}")
    if response.stop_reason == "refusal":
        raise ModelError("Claude declined to answer. Reword the question.")
    if response.stop_reason == "schema_enforcement_failed":
        note("rejected_call", "the server discarded the reply, so none of its calls is run")
        return Reply("", discarded=True)
    text = encodable("".join(block.text for block in response.content if block.type == "text"))
    calls = [
        {
            "id": b.id,
            "type": "function",
            "function": {"name": b.name, "arguments": json.dumps(b.input)},
        }
        for b in response.content
        if b.type == "tool_use"
    ]
    echo = [block.to_dict() for block in response.content]
    turn = {"role": "assistant", "content": text, "tool_calls": calls, "blocks": echo}
    tokens = (getattr(response.usage, name, 0) or 0 for name in ("input_tokens", "output_tokens"))
    return Reply(
        text,
        next(tokens),
        next(tokens),
        response.stop_reason in UNFINISHED,
        turn if calls else None,
    )
