"""Finding the JSON calls in a reply that has no labels, and in which other JSON is only text."""

import re
from collections.abc import Container
from typing import Any

from reactloop.dialects import json_calls
from reactloop.dialects.labels import CALL_TAGS
from reactloop.dialects.reading import Unreadable

CALL_START = re.compile(CALL_TAGS + r"|(?:\[\s{0,40})?\{\s{0,40}(?:[\"']|tool|\Z)")
LEAD_IN = re.compile(r"(?:\A|\n|[:.!：。]|```\w*)[ \t`*]*\Z")
LINE_END = re.compile(r"[ \t`*,.;]*+(?:\n|\Z|[{<])")
CALL_KEY = re.compile(
    r"""["'{](?:tool_?name|arguments|action_input)["']?\s*:|["']to[ol_name]*\Z|\A\W*\Z""",
    re.I,
)
MAX_TRIES = 100


def calls_among(
    text: str, tools: Container[str], unfinished: bool = False
) -> tuple[list[dict[str, Any]], int]:
    """The calls, and where the last one ends. An attempt at one is Unreadable.

    An `unfinished` text may break off in the middle of a further call, which is left out.
    """
    calls: list[dict[str, Any]] = []
    position = end_of_calls = 0
    for _ in range(MAX_TRIES):
        if not (start := CALL_START.search(text, position)):
            break
        before = text[max(end_of_calls, start.start() - 200) : start.start()]
        stands_alone = LEAD_IN.search(before.lstrip(", ")) or (
            start[0] == "<tool_call>" and "`" not in before
        )
        try:
            data, position = json_calls.data_at(text, start.start())
            found = json_calls.calls_in(data)
        except Unreadable:
            if calls and unfinished:
                break
            if stands_alone and is_broken_call(text[start.start() :], tools):
                raise
            position = start.end()
            continue
        written = text[start.start() : position]
        if not stands_alone:  # "I could send {...}" only speaks of a call
            continue
        if found and (
            CALL_KEY.search(written) or written[0] == "<" or found[0]["tool_name"] in tools
        ):
            if not LINE_END.match(text, position):
                if before.strip() and not calls:
                    continue
                raise Unreadable("a call must stand on a line of its own")
            if isinstance(data, list) and len(found) < len(data):
                raise Unreadable("not every item of its list is a call")
            calls += found
            end_of_calls = position
        elif is_misshapen_call(data, tools):
            raise Unreadable('a call needs the keys "tool_name" and "arguments"')
        elif calls:  # a made-up result, on which any later call would rest
            break
    else:
        if calls:
            raise Unreadable(f"it has over {MAX_TRIES} calls")
    return calls, end_of_calls


def is_broken_call(text: str, tools: Container[str]) -> bool:
    names = re.findall(r"""[{:]\s*["']([\w-]+)["']""", text[:200])
    is_markup = text.startswith(("<", "[T"))
    return is_markup or bool(CALL_KEY.search(text[:2000])) or any(n in tools for n in names[:2])


def is_misshapen_call(data: Any, tools: Container[str]) -> bool:
    """{"function": "add", "params": {...}} or {"add": {...}}, but not {"status": "refund"}."""
    data = data[0] if isinstance(data, list) and data else data
    if not isinstance(data, dict):
        return False
    others = [value for key, value in data.items() if key not in json_calls.NAME_KEYS]
    holds_arguments = all(isinstance(value, dict) for value in others)
    names = [json_calls.field(data, *json_calls.NAME_KEYS), *(data if len(data) == 1 else ())]
    is_named = any(isinstance(name, str) and name in tools for name in names)
    return "tool_name" in data or (is_named and holds_arguments)
