"""Translating our messages, which have OpenAI's shape, into Claude's blocks, and back."""

import hashlib
import json
from typing import Any

import anthropic

from reactloop.base.errors import ModelError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.notes import note
from reactloop.base.text import encodable
from reactloop.models.hosted import faults

Block = dict[str, Any]  # {"type": "text", "text": "..."}
ENDED_WELL = ("end_turn", "tool_use", "stop_sequence")
CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")


def tool_of(schema: Schema) -> dict[str, Any]:
    """Return a tool's schema in the form that Claude takes."""
    return {
        "name": schema["name"],
        "description": schema["description"],
        "input_schema": schema["parameters"],
    }


def turns_of(messages: list[Message], body: dict[str, Any]) -> tuple[list[Message], str]:
    """Return the messages as Claude's turns, and a digest of the whole request.

    Neighbours with the same role are merged, because Claude wants all the results of a turn in
    one user message. A thinking block is signed for everything that came before it, so each of
    Claude's own turns keeps that digest as "after". If it no longer fits, the block is left out.
    """
    turns: list[Message] = []
    digest = hashlib.sha256(json.dumps(body).encode())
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


def image_block(part: dict[str, Any]) -> Block:
    """Return the block for an image, whose URL is a web address or "data:image/png;base64,..."."""
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def reply_in(response: object) -> Reply:
    """Return the reply in Claude's message. Raise an error if it holds none that ended well."""
    if not isinstance(response, anthropic.types.Message) or response.content is None:
        raise faults.BadResponse(f"the response is no message: {response!r:.120}")
    stop_reason = response.stop_reason
    if stop_reason == "refusal":
        raise ModelError("Claude declined to answer. Reword the question.")
    if stop_reason == "schema_enforcement_failed":
        note("rejected_call", "the server discarded the reply, so none of its calls is run")
        return Reply("", discarded=True)
    if stop_reason and stop_reason not in ENDED_WELL + CUT_OFF:
        raise faults.UnfinishedReply(f"the server ended its reply with the reason {stop_reason!r}")

    text = encodable("".join(block.text for block in response.content if block.type == "text"))
    calls = []
    for block in response.content:
        if block.type == "tool_use":
            function = {"name": block.name, "arguments": json.dumps(block.input)}
            calls.append({"id": block.id, "type": "function", "function": function})
    turn = None
    if calls:
        blocks = [block.to_dict() for block in response.content]
        turn = {"role": "assistant", "content": text, "tool_calls": calls, "blocks": blocks}
    return Reply(
        text,
        prompt_tokens=getattr(response.usage, "input_tokens", 0) or 0,
        completion_tokens=getattr(response.usage, "output_tokens", 0) or 0,
        cut_off=stop_reason in CUT_OFF,
        message=turn,
    )
