"""Deciding what a reply means to the structured agent: calls, an answer, or a format error."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import InputError
from reactloop.base.messages import Reply
from reactloop.base.notes import note
from reactloop.base.text import json_or_text
from reactloop.dialects import json_calls, packaging, scanning
from reactloop.dialects.arguments import after_closing_bracket
from reactloop.dialects.json_calls import JsonCall
from reactloop.dialects.reading import Unreadable
from reactloop.dialects.respelling import RUN_ON_CHARS
from reactloop.structured.typed import OutputType, split_json

CALL_FORMAT = '{"tool_name": "NAME", "arguments": {"PARAMETER": VALUE}}'
MAX_UNLISTED_CALLS = 3  # a small model may write one after another, and never wait for a result
PLAIN_WORDS = re.compile(rf"[^{{\[<]{{{RUN_ON_CHARS}}}")  # some text in which no call begins
# A word in the place of a tool's name: {"add": ...}, "name": "add" or <function=add>.
POSSIBLE_TOOL_NAME = re.compile(r"""(?:[{:]\s*+["']|<function=)([\w-]++)""")


class LLMState(StrEnum):
    """The kinds of thing that a reply can be."""

    TOOL_CALL = "tool_call"
    ANSWER = "answer"
    ERROR_PARSE = "error_parse"
    ERROR_CALL = "error_call"


@dataclass(frozen=True)
class LLMResponse:
    """What a reply means.

    By `state`, `output` is the answer, a call {"tool_name", "arguments"} or a list of calls,
    or the words that tell the model what was wrong.
    """

    state: LLMState
    output: Any
    ori_response: str = ""  # the text that the history keeps; default: the reply


def response_to(
    reply: Reply,
    tools: Container[str],
    native: bool,
    parser: Callable[[str], object] | None,
    output: OutputType | None = None,
) -> LLMResponse:
    """Return what a reply means.

    `native` says that the server was sent the tools, so that only its own calls count.
    `parser` is the user's func_parse_llm_response, and `output` is the answer's type.
    """
    try:
        if reply.cut_off:
            raise Unreadable("it was cut off at the output limit, so it must be shorter")
        if reply.discarded:
            raise Unreadable("the server could not read it")
        if reply.tool_calls:
            calls = [native_call(call["function"], reply) for call in reply.tool_calls]
            return LLMResponse(LLMState.TOOL_CALL, calls)
        if parser:
            return checked_response(threads.call_hook(parser, reply.text))
        return response_in_text(reply, tools, native, output)
    except Unreadable as problem:
        calling = "make a function call" if native else f"reply {CALL_FORMAT}"
        answering = f"reply only with: {output.form}" if output else "write plain text."
        advice = f"To call a tool, {calling}. To answer, {answering}"
        words = f"Error: your reply was not used, because {problem}. {advice}"
        return LLMResponse(LLMState.ERROR_PARSE, words)


def response_in_text(
    reply: Reply, tools: Container[str], native: bool, output: OutputType | None
) -> LLMResponse:
    """Return the calls that are written in the reply. A text with no call is the answer."""
    text = packaging.unpack(reply).text
    response = LLMResponse(LLMState.ANSWER, text, text)
    try:
        calls, end = scanning.find_calls(text, tools, unfinished=reply.stopped)
        if calls and native:
            raise Unreadable("a call in the text is not run")
        if calls and not is_typed_answer(text, tools, output):
            response = LLMResponse(LLMState.TOOL_CALL, calls, text[:end])
    except Unreadable:
        if not is_typed_answer(text, tools, output):
            raise
    if text and response.ori_response != reply.strip():
        stopped = ", and the model was stopped there" if reply.stopped else ""
        note("run_on", f"text beside the call or the answer was dropped{stopped}")
    return response


def is_typed_answer(text: str, tools: Container[str], output: OutputType | None) -> bool:
    """Return whether text that looks like a call is a value of the type, and names no tool.

    A type may have the fields "name" and "arguments", just as a call has.
    """
    if output is None or any(name in tools for name in POSSIBLE_TOOL_NAME.findall(text)):
        return False
    if "tool_name" in text and "tool_name" not in output.schema:
        return False  # a call of a misspelled tool, which would fit a type such as dict
    values, _ = output.values_in(split_json(text)[0])
    return bool(values)


def is_past_its_calls(tools: Container[str], reply: str) -> bool:
    """Return whether a reply, still being written, has gone past its calls.

    What follows them is made up, so the model can be stopped there.
    """
    if not json_calls.begins_at(reply, 0):
        return False
    try:
        calls, end = scanning.find_calls(reply, tools, unfinished=True)
    except Unreadable:
        return False  # its first call is not yet whole

    rest = reply[end:].lstrip() if calls else ""
    if rest.startswith("{"):
        is_other_json = after_closing_bracket(rest, 0) is not None  # it is whole, and is no call
        return is_other_json or len(calls) >= MAX_UNLISTED_CALLS
    return bool(PLAIN_WORDS.match(rest))


def native_call(function: dict[str, Any], reply: Reply) -> JsonCall:
    """Return a call that the server sent in OpenAI's shape, in the shape that we use."""
    arguments = json_or_text(function["arguments"])
    if not isinstance(arguments, dict):
        function["arguments"] = "{}"  # servers refuse a history that holds broken JSON
    return {"tool_name": function["name"], "arguments": arguments, "think": reply.strip() or None}


def checked_response(response: object) -> LLMResponse:
    """Check what a user's own parser returned, and return it with its calls as a list."""
    if not isinstance(response, LLMResponse) or response.state not in list(LLMState):
        raise InputError("func_parse_llm_response must return an LLMResponse with an LLMState.")
    if response.state != LLMState.TOOL_CALL:
        return replace(response, output=str(response.output or ""))
    calls = response.output if isinstance(response.output, list) else [response.output]
    if not calls or not all(isinstance(call, dict) and call.get("tool_name") for call in calls):
        raise Unreadable('a call needs a "tool_name"')
    return replace(response, output=calls)
