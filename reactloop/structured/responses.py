"""What a reply means to the structured agent: calls, an answer, or a format error."""

import re
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.base.messages import Reply
from reactloop.base.notes import note
from reactloop.base.text import json_or_text
from reactloop.dialects import json_calls, packaging, scanning
from reactloop.dialects.arguments import closing
from reactloop.dialects.reading import Unreadable
from reactloop.dialects.respelling import RUN_ON_CHARS

CALL_FORMAT = '{"tool_name": "NAME", "arguments": {"PARAMETER": VALUE}}'
MAX_UNLISTED_CALLS = 3  # a small model may write one after another, and never wait for a result
SOME_WORDS = re.compile(rf"[^{{\[<]{{{RUN_ON_CHARS}}}")


class LLMState(StrEnum):
    TOOL_CALL = "tool_call"
    ANSWER = "answer"
    ERROR_PARSE = "error_parse"
    ERROR_CALL = "error_call"


@dataclass(frozen=True)
class LLMResponse:
    """`output` is the answer, a call {"tool_name", "arguments"} or a list of calls, or feedback."""

    state: LLMState
    output: Any
    ori_response: str = ""  # the text that the history keeps; default: the reply


def response_to(
    reply: Reply, tools: Container[str], native: bool, parser: Callable[[str], Any] | None
) -> LLMResponse:
    if reply.cut_off:
        return format_error("it was cut off at the output limit, so it must be shorter", native)
    if reply.discarded:
        return format_error("the server could not read it", native)
    if reply.tool_calls:
        return LLMResponse(LLMState.TOOL_CALL, [native_call(c, reply) for c in reply.tool_calls])
    if parser:
        return checked(threads.in_caller_thread(parser, reply.text))
    text = packaging.unpack(reply)[0]
    try:
        calls, end = scanning.calls_among(text, tools, unfinished=reply.stopped)
    except Unreadable as fault:
        return format_error(str(fault), native)
    if calls and native:
        return format_error("a call in the text is not run", native)
    if (kept := text[:end] if calls else text) and kept != reply.strip():
        stopped = ", and the model was stopped there" * reply.stopped
        note("run_on", f"text beside the call or the answer was dropped{stopped}")
    return LLMResponse(LLMState.TOOL_CALL if calls else LLMState.ANSWER, calls or text, kept)


def is_past_its_calls(tools: Container[str], reply: str) -> bool:
    """Is a reply that is still being written past its calls? What follows them is made up."""
    if json_calls.begins_at(reply, 0):
        with suppress(Unreadable):  # its first call is not yet whole
            calls, end = scanning.calls_among(reply, tools, unfinished=True)
            rest = reply[end:].lstrip()
            is_other_json = rest.startswith("{") and closing(rest, 0)
            is_endless = rest.startswith("{") and len(calls) >= MAX_UNLISTED_CALLS
            return bool(calls and (is_other_json or is_endless or SOME_WORDS.match(rest)))
    return False


def native_call(call: dict[str, Any], reply: Reply) -> dict[str, Any]:
    function = call["function"]
    arguments = json_or_text(function["arguments"])
    if not isinstance(arguments, dict):  # servers refuse a history that holds broken JSON
        function["arguments"] = "{}"
    return {"tool_name": function["name"], "arguments": arguments, "think": reply.strip() or None}


def checked(response: Any) -> LLMResponse:
    """What a user's own parser returned."""
    if not isinstance(response, LLMResponse) or response.state not in list(LLMState):
        raise InputError("func_parse_llm_response must return an LLMResponse with an LLMState.")
    if response.state != LLMState.TOOL_CALL:
        return replace(response, output=str(response.output or ""))
    calls = response.output if isinstance(response.output, list) else [response.output]
    if not calls or not all(isinstance(call, dict) and call.get("tool_name") for call in calls):
        return format_error('a call needs a "tool_name"')
    return replace(response, output=calls)


def format_error(problem: str, native: bool = False) -> LLMResponse:
    how = "make a function call" if native else f"reply {CALL_FORMAT}"
    advice = f"To call a tool, {how}. To answer, write plain text."
    return LLMResponse(
        LLMState.ERROR_PARSE, f"Error: your reply was not used, because {problem}. {advice}"
    )
