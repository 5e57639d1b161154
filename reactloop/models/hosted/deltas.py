"""Putting a streamed message together from its pieces, which the API calls deltas."""

from reactloop.base.text import json_or_text
from reactloop.models.hosted.completions import Json, arguments_of, text_of
from reactloop.models.hosted.faults import UnfinishedReply


def add_delta(message: Json, delta: Json) -> None:
    """Add a delta to the message so far, which starts as {"content": "", "tool_calls": []}."""
    message["content"] += text_of(delta.get("content"))
    for field in ("refusal", "reasoning_content"):
        if delta.get(field) is not None:
            message[field] = message.get(field, "") + delta[field]
    if delta.get("extra_content") is not None:
        message["extra_content"] = delta["extra_content"]
    for piece in delta.get("reasoning_details") or []:
        add_reasoning(message.setdefault("reasoning_details", []), piece)
    for piece in delta.get("tool_calls") or []:
        add_to_calls(message["tool_calls"], piece)


def add_reasoning(blocks: list[Json], piece: Json) -> None:
    """Add a piece of OpenRouter's reasoning to the last block, or begin a new block with it.

    Claude signs a whole block, so the block must go back in one piece, with its signature.
    """
    last = blocks[-1] if blocks else None
    is_encrypted = "data" in piece  # such a block always comes whole
    if last is None or is_encrypted or any(last.get(k) != piece.get(k) for k in ("type", "index")):
        blocks.append(piece)
        return
    for field, value in piece.items():
        if field in ("text", "summary"):
            last[field] = (last.get(field) or "") + (value or "")
        elif value:
            last[field] = value


def add_to_calls(calls: list[Json], piece: Json) -> None:
    """Add a piece to the newest call that has its index, or begin a new call with it."""
    index = piece.get("index")
    candidates = [call for call in calls if index is None or call["index"] == index]
    if candidates and not begins_new_call(piece, candidates[-1]):
        call = candidates[-1]
    else:
        call = {"index": index or 0, "function": {"name": "", "arguments": ""}}
        calls.append(call)

    for field, value in piece.items():
        if value and field not in ("index", "function"):
            call.setdefault(field, value)  # the id, or Gemini's signature
    function = piece.get("function") or {}
    if function.get("name") != call["function"]["name"]:  # some servers repeat it in each piece
        call["function"]["name"] += function.get("name") or ""
    call["function"]["arguments"] += arguments_of(function)


def begins_new_call(piece: Json, call: Json) -> bool:
    """Return whether a piece begins a new call, although it has the index of an earlier call.

    Gemini gives all its calls the index 0. An id alone does not tell: some servers send none,
    and some send a new id with every piece.
    """
    name = (piece.get("function") or {}).get("name")
    earlier = call["function"]
    if not name or not earlier["name"]:
        return False
    if isinstance(json_or_text(earlier["arguments"]), dict):
        return True  # the earlier call is whole
    has_new_id = piece.get("id") and piece["id"] != call.get("id")
    return name != earlier["name"] and bool(has_new_id or earlier["arguments"])


def whole_calls(calls: list[Json]) -> list[Json]:
    """Return the calls of a stream that has ended, without those that only echo another."""
    kept: list[Json] = []
    for call in calls:
        function = call["function"]
        if function["arguments"] and not function["name"]:
            # These arguments belong to another call, which must not run without them.
            raise UnfinishedReply("the stream had arguments that belong to no call")
        if function["name"] and not any(is_echo(call, earlier) for earlier in kept):
            kept.append(call)
    return kept


def is_echo(call: Json, earlier: Json) -> bool:
    """Return whether a call is only a closing piece, which repeats an earlier call or its name."""
    function = call["function"]
    if call["index"] != earlier["index"] or function["name"] != earlier["function"]["name"]:
        return False
    has_same_id = "id" in call and call["id"] == earlier.get("id")
    return not function["arguments"] or (has_same_id and function == earlier["function"])
