"""Reading a chat completion as servers really send it, whole or streamed."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from reactloop.base.errors import ModelError
from reactloop.base.messages import Reply
from reactloop.base.text import encodable, json_or_text
from reactloop.models.hosted.faults import BadResponse
from reactloop.models.protocol import OnText, stopped_reply

Body = dict[str, Any]  # of the request
LLAMA_CALL = re.compile(r"\A<function=([\w.-]+)>?(\{.*\})\s*(?:</function>)?\Z", re.DOTALL)
ECHOED = ("reasoning_content", "reasoning_details", "extra_content")  # DeepSeek, OpenRouter, Gemini


def reply_in(response: Any, body: Body) -> Reply:
    if not isinstance(response, dict) or not response.get("choices"):
        error = response.get("error") if isinstance(response, dict) else None
        raise BadResponse(error or f"the response is no chat completion: {response!r:.120}")
    choice, usage = response["choices"][0], response.get("usage") or {}
    message, finish = choice.get("message") or {}, choice.get("finish_reason")
    if finish == "error" or choice.get("error"):
        raise BadResponse(choice.get("error") or {"code": 502, "message": "it broke off its reply"})
    if finish == "content_filter":
        raise ModelError("The provider's content filter stopped the reply. Reword the question.")
    text = encodable(text_of(message.get("content")) or message.get("refusal") or "")
    calls, turn = [complete(call) for call in message.get("tool_calls") or []], None
    if calls and "tools" in body:
        turn = {"role": "assistant", "content": message.get("content") or "", "tool_calls": calls}
        turn |= {name: message[name] for name in ECHOED if message.get(name) is not None}
    elif calls:  # some models call natively unasked; the parsers read this spelling
        written = (f"<tool_call>{json.dumps(call['function'])}</tool_call>" for call in calls)
        text = "\n".join([text, *written]).strip()
    tokens = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    return Reply(text, *tokens, cut_off=finish in ("length", "model_length"), message=turn)


def salvaged(error: Any, body: Body) -> Reply:
    """What the server refused may be private reasoning, so only a whole call is taken from it."""
    text = str(error.get("failed_generation") or "") if isinstance(error, dict) else ""
    call = json_or_text(LLAMA_CALL.sub(r'{"name": "\1", "arguments": \2}', text.strip()))
    if not isinstance(call, dict) or not {"name", "arguments"} <= call.keys():
        return Reply("", discarded=True)
    call["name"] = str(call["name"]).removeprefix("functions.")
    if re.search(r"(?i)\b(?:finish|final|answer|final_?answer)$", call["name"]):
        return Reply("", discarded=True)
    return reply_in({"choices": [{"message": {"tool_calls": [{"function": call}]}}]}, body)


def text_of(content: Any) -> str:
    """Mistral's reasoning models send a list of thinking parts and text parts."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""


def complete(call: dict[str, Any]) -> dict[str, Any]:
    """Gemini leaves out the id, and wants its other fields back as they came."""
    function = call.get("function") or {}
    arguments = function.get("arguments") or "{}"
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": function.get("name") or "unnamed", "arguments": arguments}
    name = call.get("id") or os.urandom(5).hex()[:9]  # Mistral wants exactly nine characters
    kept = {key: value for key, value in call.items() if key != "index"}
    return kept | {"id": name, "type": "function", "function": function}


def streamed(chunks: Iterable[Any], body: Body, on_text: OnText) -> Reply:
    """Pass a reply on as it comes, and put it together in the shape of a whole one."""
    message: dict[str, Any] = {"content": "", "tool_calls": []}
    finish = usage = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or []:
            if choice.get("error"):
                raise BadResponse(choice["error"])
            delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
            add_delta(message, delta)
            if on_text(text := encodable(message["content"])) and not finish:
                if not (counts := chunk.get("timings")):
                    return stopped_reply(text, body["messages"])
                prompt_tokens = counts["cache_n"] + counts["prompt_n"]
                return Reply(text, prompt_tokens, counts["predicted_n"], stopped=True)
    if finish is None:
        raise ConnectionError("the streamed reply broke off")
    whole = {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}
    return reply_in(whole, body)


def add_delta(message: dict[str, Any], delta: dict[str, Any]) -> None:
    message["content"] += text_of(delta.get("content"))
    for name in ("refusal", *ECHOED):
        if (more := delta.get(name)) is not None:
            is_sequel = name in message and not isinstance(more, dict)
            message[name] = message[name] + more if is_sequel else more
    calls = message["tool_calls"]
    for part in delta.get("tool_calls") or []:
        index, function = part.pop("index", 0), part.pop("function", None) or {}
        call = next((call for call in reversed(calls) if call["index"] == index), None)
        if not call or part.get("id") not in (None, "", call.get("id")):  # Gemini's are all 0
            calls.append(call := {"index": index, "function": {"name": "", "arguments": ""}})
        call.update({name: value for name, value in part.items() if value})
        for name in call["function"]:
            call["function"][name] += function.get(name) or ""
