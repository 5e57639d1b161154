"""Turning a chat completion, as servers really send it, into a Reply."""

import json
import re
import secrets
from typing import Any

from reactloop.base.errors import ModelError
from reactloop.base.messages import Reply
from reactloop.base.notes import note
from reactloop.base.text import encodable, json_or_text
from reactloop.models.hosted.faults import BadResponse, UnfinishedReply, error_in_body

Json = dict[str, Any]  # a JSON object, from a request or a response

# The finish reasons of a whole reply: OpenAI's first, and then other servers' words for the same.
ENDED_WELL = {
    "stop",
    "tool_calls",
    "function_call",
    "tool_call",
    "tool_use",
    "end_turn",
    "end",
    "eos",
    "eos_token",
    "stop_sequence",
    "complete",
    "completed",
}
CUT_OFF = {"length", "model_length", "max_tokens"}
# Fields that DeepSeek, OpenRouter and Gemini want back with the model's own turn.
ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
# How Llama writes a call: <function=calculate>{"expression": "6 * 7"}</function>
LLAMA_CALL = re.compile(
    r"\A<function=(?P<name>[\w.-]+)>?(?P<arguments>\{.*\})\s*(?:</function>)?\Z", re.DOTALL
)
ANSWER_AS_TOOL = re.compile(r"\b(?:finish|final|answer|final_?answer)$", re.IGNORECASE)


def reply_in(response: object, request: Json) -> Reply:
    """Return the reply in a whole response. Raise an error if it holds no reply that ended well."""
    if not isinstance(response, dict) or not response.get("choices"):
        if isinstance(response, dict) and response.get("error"):
            raise error_in_body(response["error"])
        raise BadResponse(f"the response is no chat completion: {response!r:.120}")
    choice = response["choices"][0]
    if choice.get("error"):
        raise error_in_body(choice["error"])

    # Gemini adds details to a filter's name: "content_filter: RECITATION".
    finish_reason = str(choice.get("finish_reason") or "").lower()
    if finish_reason.startswith("content_filter"):
        raise ModelError("The provider's content filter stopped the reply. Reword the question.")
    if finish_reason.startswith("function_call_filter"):
        return salvage_call(None, request)
    # A response that is not streamed may name no reason: it came whole, or it would not be JSON.
    if finish_reason and finish_reason not in ENDED_WELL and finish_reason not in CUT_OFF:
        raise UnfinishedReply(f"the server ended its reply with the reason {finish_reason!r}")

    message = choice.get("message") or {}
    text = encodable(text_of(message.get("content")) or message.get("refusal") or "")
    calls = [completed_call(call) for call in message.get("tool_calls") or []]
    turn = None
    if calls and "tools" in request:
        turn = {"role": "assistant", "content": message.get("content") or "", "tool_calls": calls}
        turn |= {name: message[name] for name in ECHOED_FIELDS if message.get(name) is not None}
    elif calls:
        # Some models make native calls unasked. The parsers can read them in this form.
        written = [f"<tool_call>{json.dumps(call['function'])}</tool_call>" for call in calls]
        text = "\n".join([text, *written]).strip()

    usage = response.get("usage") or {}
    return Reply(
        text,
        prompt_tokens=usage.get("prompt_tokens") or 0,
        completion_tokens=usage.get("completion_tokens") or 0,
        cut_off=finish_reason in CUT_OFF,
        message=turn,
    )


def salvage_call(error: object, request: Json) -> Reply:
    """Return the whole call in a reply that the server refused, or else a discarded reply.

    Groq sends the refused text back. It may be private reasoning, so it is never an answer.
    """
    note("rejected_call", "the server refused the model's own reply")
    text = str(error.get("failed_generation") or "") if isinstance(error, dict) else ""
    as_json = LLAMA_CALL.sub(r'{"name": "\g<name>", "arguments": \g<arguments>}', text.strip())
    call = json_or_text(as_json)
    if not isinstance(call, dict) or "name" not in call or "arguments" not in call:
        return Reply("", discarded=True)
    call["name"] = str(call["name"]).removeprefix("functions.")
    if ANSWER_AS_TOOL.search(call["name"]):
        return Reply("", discarded=True)
    return reply_in({"choices": [{"message": {"tool_calls": [{"function": call}]}}]}, request)


def text_of(content: str | list[Json] | None) -> str:
    """Return a message's text. Mistral sends a list that has thinking parts and text parts."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""


def arguments_of(function: Json) -> str:
    """Return a call's arguments as JSON text, also if the server sent them as an object."""
    arguments = function.get("arguments")
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def completed_call(call: Json) -> Json:
    """Return a call with all the fields that OpenAI's calls have.

    Gemini leaves out the id, and wants its other fields back as they came.
    """
    function = call.get("function") or {}
    completed = {field: value for field, value in call.items() if field != "index"}
    completed["id"] = call.get("id") or secrets.token_hex(5)[:9]  # Mistral wants nine characters
    completed["type"] = "function"
    completed["function"] = {
        "name": function.get("name") or "unnamed",
        "arguments": arguments_of(function) or "{}",
    }
    return completed
