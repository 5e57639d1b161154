"""Turning a chat completion, whole or streamed, and as servers really send it, into a Reply."""

import json
import re
import secrets
from typing import Any

from reactloop.base.errors import ModelError
from reactloop.base.messages import Message, Reply, estimated_tokens
from reactloop.base.notes import note
from reactloop.base.text import encodable, json_or_text
from reactloop.models.hosted.connection import Incoming, Json
from reactloop.models.hosted.faults import BadResponse, UnfinishedReply, raise_error_in
from reactloop.models.protocol import OnText

# Why a reply ended: OpenAI's words first, and then other servers' words for the same.
ENDED_WELL = (
    "stop tool_calls function_call tool_call tool_use end_turn end eos eos_token stop_sequence "
    "complete completed"
).split()
CUT_OFF = "length model_length max_tokens model_context_window_exceeded pause_turn".split()
FILTERED = ("content_filter", "refusal")
DISCARDED = ("function_call_filter", "schema_enforcement_failed")
# Fields that DeepSeek, OpenRouter, Gemini and Claude want back with the model's own turn.
ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content", "blocks")
ANSWER_AS_TOOL = re.compile(r"\b(?:finish|final|answer|final_?answer)$", re.IGNORECASE)


def reply_in(response: Any, request: Json) -> Reply:
    """Return the reply in a whole response. Raise an error if it holds no reply that ended well."""
    if isinstance(response, dict):
        raise_error_in(response)
    if not isinstance(response, dict) or not response.get("choices"):
        raise BadResponse(f"the response is no chat completion: {response!r:.120}")
    choice = response["choices"][0]
    raise_error_in(choice)
    message = choice.get("message") or {}
    return reply_of(message, choice.get("finish_reason"), response.get("usage") or {}, request)


def reply_of(message: Json, finish_reason: str | None, usage: Json, request: Json) -> Reply:
    """Return the reply for a message. Raise an error if it did not end well."""
    # A response that is not streamed may name no reason: it came whole, or it would not be JSON.
    reason = (finish_reason or "stop").lower()
    if reason.startswith(FILTERED):  # Gemini adds details: "content_filter: RECITATION"
        raise ModelError("The provider's content filter declined to answer. Reword the question.")
    if reason.startswith(DISCARDED):
        return salvage_call(None, request)
    if reason not in ENDED_WELL + CUT_OFF:
        raise UnfinishedReply(f"the server ended its reply with the reason {reason!r}")

    text = text_of(message.get("content") or message.get("refusal"))
    calls = [completed_call(call) for call in message.get("tool_calls") or []]
    turn = None
    if calls and "tools" in request:
        turn = {"role": "assistant", "content": message.get("content") or "", "tool_calls": calls}
        turn |= {name: message[name] for name in ECHOED_FIELDS if message.get(name) is not None}
    elif calls:
        # Some models make native calls unasked. The parsers can read them in this form.
        written = [f"<tool_call>{json.dumps(call['function'])}</tool_call>" for call in calls]
        text = "\n".join([text, *written]).strip()
    return Reply(
        text,
        prompt_tokens=usage.get("prompt_tokens") or 0,
        completion_tokens=usage.get("completion_tokens") or 0,
        cut_off=reason in CUT_OFF,
        message=turn,
    )


def stopped_reply(text: str, messages: list[Message], timings: Json | None = None) -> Reply:
    """Return a reply that we stopped. Only llama.cpp has counted its tokens, in `timings`."""
    if timings:
        prompt_tokens = timings["cache_n"] + timings["prompt_n"]
        return Reply(text, prompt_tokens, timings["predicted_n"], stopped=True)
    written_tokens = estimated_tokens([{"content": text}])
    return Reply(text, estimated_tokens(messages), written_tokens, stopped=True, estimated=True)


def salvage_call(error: object, request: Json) -> Reply:
    """Return the whole call in a reply that the server refused, or else a discarded reply.

    Groq sends the refused text back. It may be private reasoning, so it is never an answer.
    """
    note("rejected_call", "the server refused the model's own reply")
    refused = error.get("failed_generation") if isinstance(error, dict) else None
    call = json_or_text(str(refused))
    if isinstance(call, dict) and "name" in call and "arguments" in call:
        call["name"] = str(call["name"]).removeprefix("functions.")
        if not ANSWER_AS_TOOL.search(call["name"]):
            return reply_of({"tool_calls": [{"function": call}]}, "stop", {}, request)
    return Reply("", discarded=True)


def text_of(content: str | list[Json] | None) -> str:
    """Return a message's text. Mistral and Claude send a list, which also has thinking parts."""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return encodable(content or "")


def function_of(call: Json) -> tuple[str, str]:
    """Return a call's name, and its arguments as JSON text, also if they came as an object."""
    function = call.get("function") or {}
    arguments = function.get("arguments")
    if not isinstance(arguments, str | None):
        arguments = json.dumps(arguments)
    return function.get("name") or "", arguments or ""


def completed_call(call: Json) -> Json:
    """Return a call with all the fields that OpenAI's calls have.

    Gemini leaves out the id, and wants its other fields back as they came.
    """
    name, arguments = function_of(call)
    call.pop("index", None)
    return call | {
        "id": call.get("id") or secrets.token_hex(5)[:9],  # Mistral wants nine characters
        "type": "function",
        "function": {"name": name or "unnamed", "arguments": arguments or "{}"},
    }


# A streamed message comes in pieces, which the API calls deltas.


def streamed_reply(incoming: Incoming, request: Json, on_text: OnText | None) -> Reply | None:
    """Return the reply in a stream, and show it to `on_text` as it grows.

    Return None if the reply cannot be trusted: the server named no finish reason, so it may be
    half of one, or the pieces of its calls do not fit together.
    """
    message: Json = {"content": ""}
    usage: Json = {}
    for chunk in incoming.events():
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or []:
            raise_error_in(choice)
            incoming.finish_reason = choice.get("finish_reason") or incoming.finish_reason
            has_grown = add_delta(message, choice.get("delta") or {})
            if on_text and on_text(message["content"]) and not incoming.finish_reason:
                return stopped_reply(message["content"], request["messages"], chunk.get("timings"))
            if has_grown:
                incoming.restart_clock()
    calls = joined_calls(message.get("tool_calls", []))
    if calls is None or not incoming.finish_reason:
        return None
    return reply_of(message | {"tool_calls": calls}, incoming.finish_reason, usage, request)


def add_delta(message: Json, delta: Json) -> bool:
    """Add a delta to the message so far. Return whether the model has written anything in it."""
    has_grown = False
    for field, value in delta.items():
        if value is None or field == "role":
            continue
        has_grown = has_grown or bool(value)
        if field in ("content", "refusal", "reasoning_content"):
            message[field] = message.get(field, "") + text_of(value)
        elif field == "tool_calls":
            message.setdefault(field, []).extend(value)
        elif field == "reasoning_details":
            for piece in value:
                add_reasoning(message.setdefault(field, []), piece)
        else:
            message[field] = value
    return has_grown


def add_reasoning(blocks: list[Json], piece: Json) -> None:
    """Add a piece of OpenRouter's reasoning to the last block, or begin a new block with it.

    Claude signs a whole block, so the block must go back in one piece, with its signature.
    """
    last = blocks[-1] if blocks else {}
    is_same_block = all(last.get(field) == piece.get(field) for field in ("type", "index"))
    if not is_same_block or "data" in piece:  # encrypted data always comes whole
        blocks.append(piece)
        return
    for field, value in piece.items():
        if value and field in ("text", "summary"):
            last[field] = (last.get(field) or "") + value
        elif value:
            last[field] = value


def joined_calls(pieces: list[Json]) -> list[Json] | None:
    """Return the calls that a stream's pieces make up, or None if that is in doubt.

    A piece with a name begins a call. Any other piece continues the newest call with its index.
    """
    calls: list[Json] = []
    newest: dict[int | None, Json] = {}
    for piece in pieces:
        index = piece.get("index")
        name, arguments = function_of(piece)
        if name:
            newest[index] = {"function": {"name": name, "arguments": ""}}
            calls.append(newest[index])
        if index not in newest:
            return None
        newest[index]["function"]["arguments"] += arguments
        for field, value in piece.items():
            if value:
                newest[index].setdefault(field, value)  # the id, or Gemini's signature

    # Gemini gives all its calls one index. Other servers repeat the name in each piece of one
    # call, or send a call twice. So calls that share an index must be whole, and must differ.
    if len(newest) < len(calls):
        functions = [function_of(call) for call in calls]
        are_whole = all(isinstance(json_or_text(arguments), dict) for _, arguments in functions)
        if not are_whole or len(set(functions)) < len(functions):
            return None
    return calls
