"""Claude: translating our messages, which have OpenAI's shape, into its blocks, and back."""

import hashlib
import json
from contextlib import closing
from typing import Any

import anthropic

from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.text import json_or_text
from reactloop.models.hosted import completions, faults
from reactloop.models.hosted.connection import Connection, Incoming, Json
from reactloop.models.protocol import Model, OnText
from reactloop.models.providers import Provider

Block = dict[str, Any]  # {"type": "text", "text": "..."}
MAX_REPLY_TOKENS = 8192  # its thinking counts too


class ClaudeModel(Model):
    """A model behind Anthropic's Messages API."""

    native_tools = True

    def __init__(self, provider: Provider, url: str, key: str, model: str) -> None:
        self.provider = provider
        self.model = model
        self.name = f"anthropic:{model}"
        self.address = url
        self.connection = Connection(anthropic, provider, url, key)

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return Claude's reply. It is streamed if there is an `on_text` to show it to."""
        request: Json = {"model": self.model, "max_tokens": MAX_REPLY_TOKENS}
        system_texts = [message["content"] for message in messages if message["role"] == "system"]
        if system_texts:
            request["system"] = "\n\n".join(system_texts)
        if schemas:
            request["tools"] = [tool_of(schema) for schema in schemas]
        request["messages"], digest = turns_of(messages, request)
        if on_text:
            request["stream"] = True

        def send() -> Reply:
            with closing(self.connection.post("/v1/messages", request)) as incoming:
                if not incoming.is_stream:
                    return reply_in(incoming.whole(), request)
                request.pop("stream", None)  # if this stream breaks, the next attempt has none
                return streamed_reply(incoming, request, messages, on_text)

        reply = faults.with_retries(send, self.provider, self.model)
        if reply.message:
            reply.message["after"] = digest
        return reply

    def for_openai(self) -> tuple[str, str, str]:
        """Return the address of Anthropic's OpenAI-compatible API, the key and the model's name."""
        return f"{self.address}/v1", self.connection.key, self.model


def tool_of(schema: Schema) -> Json:
    """Return a tool's schema in the form that Claude takes."""
    return {
        "name": schema["name"],
        "description": schema["description"],
        "input_schema": schema["parameters"],
    }


def turns_of(messages: list[Message], request: Json) -> tuple[list[Message], str]:
    """Return the messages as Claude's turns, and a digest of the whole request.

    Neighbours with the same role are merged, because Claude wants all the results of a turn in
    one user message. A thinking block is signed for everything that came before it, so each of
    Claude's own turns keeps that digest as "after". If it no longer fits, the block is left out.
    """
    turns: list[Message] = []
    digest = hashlib.sha256(json.dumps(request).encode())
    for message in messages:
        if message["role"] == "system":
            continue
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = blocks_of(message)
        if message.get("after") != digest.hexdigest():
            blocks = [block for block in blocks if "thinking" not in block["type"]]
        digest.update(json.dumps([role, blocks]).encode())
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    return turns, digest.hexdigest()


def blocks_of(message: Message) -> list[Block]:
    """Return the content of a message as Claude's blocks."""
    content = message["content"]
    if "blocks" in message:  # Claude's own turn goes back untouched, with its signed thinking
        return list(message["blocks"])
    if message["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": message["tool_call_id"],
            "content": content,
            "is_error": content.startswith("Error:"),
        }
        return [result]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [part if part["type"] == "text" else image_block(part) for part in content]


def image_block(part: Json) -> Block:
    """Return the block for an image, whose URL is a web address or "data:image/png;base64,..."."""
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def reply_in(response: Any, request: Json) -> Reply:
    """Return the reply in Claude's message. Raise an error if it holds none that ended well."""
    if not isinstance(response, dict) or response.get("content") is None:
        raise faults.BadResponse(f"the response is no message: {response!r:.120}")
    blocks = response["content"]
    calls = [
        {"id": block["id"], "function": {"name": block["name"], "arguments": block["input"]}}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    message = {"content": completions.text_of(blocks), "tool_calls": calls, "blocks": blocks}
    counts = response.get("usage") or {}
    usage = {
        "prompt_tokens": counts.get("input_tokens"),
        "completion_tokens": counts.get("output_tokens"),
    }
    return completions.reply_of(message, response.get("stop_reason"), usage, request)


def streamed_reply(
    incoming: Incoming, request: Json, messages: list[Message], on_text: OnText | None
) -> Reply:
    """Return the reply in a stream, and show it to `on_text` as it grows."""
    blocks: list[Block] = []
    counts: Json = {}
    for event in incoming.events():
        if event["type"] == "message_start":
            counts = event["message"].get("usage") or {}
        elif event["type"] == "content_block_start":
            blocks.append(event["content_block"])
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for field in event["delta"].keys() & {"text", "thinking", "signature", "partial_json"}:
                block[field] = block.get(field, "") + event["delta"][field]
            text = completions.text_of(blocks)
            if on_text and on_text(text):
                return completions.stopped_reply(text, messages)
            incoming.restart_clock()
        elif event["type"] == "message_delta":
            incoming.finish_reason = event["delta"].get("stop_reason")
            counts |= {name: count for name, count in event.get("usage", {}).items() if count}

    for block in blocks:
        if "partial_json" in block:
            block["input"] = json_or_text(block.pop("partial_json") or "{}")
            if not isinstance(block["input"], dict):
                raise faults.UnfinishedReply("the streamed reply broke off inside a call")
    if not incoming.finish_reason:
        raise faults.UnfinishedReply("the streamed reply broke off")
    response = {"content": blocks, "stop_reason": incoming.finish_reason, "usage": counts}
    return reply_in(response, request)
