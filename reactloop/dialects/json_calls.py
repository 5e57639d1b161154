"""Reading calls that are written as JSON, bare or in a model's own tags. Both agents use this."""

import re
from typing import Any

from reactloop.dialects.arguments import Unreadable, after_closing_bracket, parse_data
from reactloop.dialects.labels import DSML

JsonCall = dict[str, Any]  # {"tool_name": "add", "arguments": {"a": 1}, "think": "Why." or None}

NAME_KEYS = ("tool_name", "action", "tool", "name", "function")
ARGUMENT_KEYS = ("arguments", "action_input", "args", "parameters", "tool_input", "input")
MAX_DEPTH = 3  # as in {"tool_calls": [{"name": ...}]}

# What may stand before the JSON. Every part is optional.
OPENING = re.compile(
    rf"""
    \s*+
    (?:(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<{DSML}\w++>|```\w*+)\s*+){{0,2}}
    (?:                                             # some models put the name outside the JSON
        (?: <function[= ]                           # <function=add>
          | <{DSML}invoke[ ]name="
          | (?=[\w.-]++\s*+(?:\[ARGS\]|<arg_key>))  # add[ARGS]
        )
        (?P<name>[\w.-]++) (?:"?>|\[ARGS\])? \s*+
    )?
    """,
    re.VERBOSE,
)
# The opening has given a name, or else JSON follows it.
BEGINNING = re.compile(OPENING.pattern + r"(?(name)|\[?\s*+\{)", re.VERBOSE)
ENDING = re.compile(rf"(?:\s*+(?:</function>|</tool_call>|</{DSML}\w++>|```(?!\w)))*+")
# One argument in tags, such as <parameter=city>Oslo</parameter>.
PARAMETER = re.compile(
    rf"""
    \s*+ (?:<parameter=|<arg_key>|<{DSML}parameter[ ]name=")
    (?P<name>\w++)
    (?: </arg_key>\s*+<arg_value> | "?(?:[ ]string="(?:true|(?P<is_json>false))")?> )
    (?P<value>.*?)
    </(?:(?:{DSML})?parameter|arg_value)>
    """,
    re.DOTALL | re.VERBOSE,
)


def begins_at(text: str, start: int) -> bool:
    """Return whether JSON, or a call in tags, begins at `start`."""
    return bool(BEGINNING.match(text, start))


def data_at(text: str, start: int) -> tuple[object, int]:
    """Return the JSON that begins at `start`, and where it ends with its closing tags."""
    opening = OPENING.match(text, start)
    assert opening  # every part of the pattern is optional
    name, position = opening["name"], opening.end()
    if text.startswith(("{", "["), position):
        end = after_closing_bracket(text, position) or len(text)
        data = parse_data(text[position:end])
    else:
        data, end = parameters_at(text, position)
        if not name or not text[end:].lstrip().startswith("</"):
            raise Unreadable("its tool call is cut off, or holds no JSON")
    if name:
        data = {"name": name, "arguments": data}
    ending = ENDING.match(text, end)
    return data, ending.end() if ending else end


def parameters_at(text: str, start: int) -> tuple[dict[str, object], int]:
    """Return the arguments that are written in tags from `start` on, and where they end."""
    arguments: dict[str, object] = {}
    end = start
    while parameter := PARAMETER.match(text, end):
        value = parameter["value"].strip("\n")
        arguments[parameter["name"]] = parse_data(value) if parameter["is_json"] else value
        end = parameter.end()
    return arguments, end


def field(data: dict[str, object], *names: str) -> object:
    """Return the value of the first of these keys that has one. "Tool Name" is "tool_name"."""
    values = {str(key).lower().replace(" ", "_"): value for key, value in data.items()}
    for name in names:
        if values.get(name) is not None:
            return values[name]
    return None


def calls_in(data: object, depth: int = 0) -> list[JsonCall]:
    """Return the calls that the data holds. {"name": "Ada", "born": 1815} holds none."""
    if depth == MAX_DEPTH:
        return []
    if isinstance(data, list):
        return [call for item in data for call in calls_in(item, depth + 1)]
    if not isinstance(data, dict):
        return []

    name = field(data, "tool_calls", *NAME_KEYS)
    arguments = field(data, *ARGUMENT_KEYS)
    thought = field(data, "thought", "think")
    if not isinstance(thought, str):
        thought = None

    if isinstance(name, dict | list):  # {"type": "function", "function": {...}}
        return [call | {"think": thought} for call in calls_in(name, depth + 1)]
    if not isinstance(name, str):
        return []
    if arguments is None and "tool_name" not in data:
        return []
    if isinstance(arguments, str) and re.match(r"""\s*\{\s*["'}]""", arguments):
        arguments = parse_data(arguments)  # OpenAI's shape: JSON inside a JSON string
    return [{"tool_name": name, "arguments": arguments, "think": thought}]
