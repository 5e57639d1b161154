"""Finding the JSON calls in a reply of ReActAgent. It has no labels, and other JSON is text."""

import re
from collections.abc import Container

from reactloop.dialects import json_calls
from reactloop.dialects.json_calls import JsonCall
from reactloop.dialects.labels import CALL_TAGS
from reactloop.dialects.reading import Unreadable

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
            if stands_alone(opening[0], before) and is_broken_call(text[start:], tools):
                raise
            position = opening.end()
            continue
        if not stands_alone(opening[0], before):
            continue  # "I could send {...}" only speaks of a call

        if found and is_meant_as_call(text[start:position], found[0], tools):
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


def is_meant_as_call(written: str, call: JsonCall, tools: Container[str]) -> bool:
    """Return whether JSON in the shape of a call has a call's key or tag, or names a tool."""
    has_sign = bool(SIGN_OF_CALL.search(written))
    return has_sign or written.startswith("<") or call["tool_name"] in tools


def is_broken_call(text: str, tools: Container[str]) -> bool:
    """Return whether the JSON at the start of the text, which is not valid, was meant as a call."""
    if text.startswith(("<", "[T")) or SIGN_OF_CALL.search(text[:2000]):
        return True
    first_key_and_value = re.findall(r"""[{:]\s*["']([\w-]+)["']""", text[:200])[:2]
    return any(name in tools for name in first_key_and_value)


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
    names_a_tool = any(isinstance(name, str) and name in tools for name in names)
    others = [value for key, value in data.items() if key not in json_calls.NAME_KEYS]
    return names_a_tool and all(isinstance(value, dict) for value in others)
