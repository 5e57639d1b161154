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
from reactloop.dialects import json_calls, packaging
from reactloop.dialects.arguments import Unreadable, after_closing_bracket
from reactloop.dialects.json_calls import JsonCall
from reactloop.dialects.labels import CALL_TAGS
from reactloop.dialects.respelling import RUN_ON_CHARS
from reactloop.structured.typed import OutputType, split_json

CALL_FORMAT = '{"tool_name": "NAME", "arguments": {"PARAMETER": VALUE}}'
MAX_UNLISTED_CALLS = 3  # a small model may write one after another, and never wait for a result
PLAIN_WORDS = re.compile(rf"[^{{\[<]{{{RUN_ON_CHARS}}}")  # some text in which no call begins
# A word in the place of a tool's name: {"add": ...}, "name": "add" or <function=add>.
POSSIBLE_TOOL_NAME = re.compile(r"""(?:[{:]\s*+["']|<function=)([\w-]++)""")
MAX_TRIES = 100
CALL_START = re.compile(CALL_TAGS + r"|(?:\[\s{0,40})?\{\s{0,40}(?:[\"']|tool|\Z)")
# Before a real call: the start of a line, the end of a sentence, a colon or a fence.
BEFORE_CALL = re.compile(r"(?:\A|\n|[:.!：。]|```\w*)[ \t`*]*\Z")
# After a real call: the end of the line, or another call.
AFTER_CALL = re.compile(r"[ \t`*,.;]*+(?:\n|\Z|[{<])")
SIGN_OF_CALL = re.compile(
    r"""
      ["'{](?:tool_?name|arguments|action_input)["']?\s*:   # a key that only a call has
    | ["']to[ol_name]*\Z                                    # "tool_name", cut off
    | \A\W*\Z                                               # cut off before the first key
    """,
    re.IGNORECASE | re.VERBOSE,
)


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
        calls, end = find_calls(text, tools, unfinished=reply.stopped)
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
    if output is None or names_a_tool(text, tools):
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
        calls, end = find_calls(reply, tools, unfinished=True)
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


# Calls in the text. There are no labels, and any other JSON is a part of the answer.


def find_calls(
    text: str, tools: Container[str], unfinished: bool = False
) -> tuple[list[JsonCall], int]:
    """Return the calls in the text, and where the last one ends.

    Raise Unreadable for what was meant as a call and is not written as one. An `unfinished`
    text may break off in the middle of a further call, which is left out.
    """
    calls: list[JsonCall] = []
    end_of_calls = 0
    position = 0
    for _ in range(MAX_TRIES):
        opening = CALL_START.search(text, position)
        if not opening:
            return calls, end_of_calls
        start = opening.start()
        before = text[max(end_of_calls, start - 200) : start]

        try:
            data, position = json_calls.data_at(text, start)
            found = json_calls.calls_in(data)
        except Unreadable:
            if calls and unfinished:
                return calls, end_of_calls
            broken = text[start : start + 2000]  # where it ends is not known
            if stands_alone(opening[0], before) and is_meant_as_call(broken, tools):
                raise
            position = opening.end()
            continue
        if not stands_alone(opening[0], before):
            continue  # "I could send {...}" only speaks of a call

        if found and is_meant_as_call(text[start:position], tools):
            if not AFTER_CALL.match(text, position):
                if before.strip() and not calls:
                    continue  # it stands in the middle of a sentence
                raise Unreadable("a call must stand on a line of its own")
            if isinstance(data, list) and len(found) < len(data):
                raise Unreadable("not every item of its list is a call")
            calls += found
            end_of_calls = position
        elif is_misshapen_call(data, tools):
            raise Unreadable('a call needs the keys "tool_name" and "arguments"')
        elif calls:
            return calls, end_of_calls  # a made-up result, on which any later call would rest

    if calls:
        raise Unreadable(f"it has over {MAX_TRIES} calls")
    return [], 0


def stands_alone(opening: str, before: str) -> bool:
    """Return whether JSON that begins with `opening` is set apart from the text before it."""
    if opening == "<tool_call>" and "`" not in before:
        return True
    return bool(BEFORE_CALL.search(before.lstrip(", ")))


def is_meant_as_call(written: str, tools: Container[str]) -> bool:
    """Return whether JSON, valid or not, has a call's tag or key, or names a tool."""
    has_sign = written.startswith(("<", "[T")) or SIGN_OF_CALL.search(written)
    return bool(has_sign) or names_a_tool(written, tools)


def names_a_tool(text: str, tools: Container[str]) -> bool:
    """Return whether a tool's name stands where a call would have it."""
    return any(name in tools for name in POSSIBLE_TOOL_NAME.findall(text))


def is_misshapen_call(data: object, tools: Container[str]) -> bool:
    """Return whether valid JSON was meant as a call, but has the wrong keys.

    {"function": "add", "params": {...}} and {"add": {...}} were. {"status": "refund"} was not.
    """
    if isinstance(data, list) and data:
        data = data[0]
    if not isinstance(data, dict):
        return False
    if "tool_name" in data:
        return True

    names = [json_calls.field(data, *json_calls.NAME_KEYS)]
    if len(data) == 1:
        names += data.keys()
    has_name = any(isinstance(name, str) and name in tools for name in names)
    others = [value for key, value in data.items() if key not in json_calls.NAME_KEYS]
    return has_name and all(isinstance(value, dict) for value in others)
