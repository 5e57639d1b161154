"""Calls written as JSON, bare or in a model's own tags. Both agents read them here."""

import re
from typing import Any

from reactloop.dialects.arguments import closing, parse_data, undoubled
from reactloop.dialects.labels import DSML
from reactloop.dialects.reading import Unreadable

NAME_KEYS = ("tool_name", "action", "tool", "name", "function")
ARGUMENT_KEYS = ("arguments", "action_input", "args", "parameters", "tool_input", "input")
OPENING = re.compile(
    rf"\s*+(?:(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<{DSML}\w++>|```\w*+)\s*+){{0,2}}"
    rf'(?:(?:<function[= ]|<{DSML}invoke name="|(?=[\w.-]++\s*+(?:\[ARGS\]|<arg_key>)))'
    r'(?P<name>[\w.-]++)(?:"?>|\[ARGS\])?\s*+)?'
)
ENDING = re.compile(rf"(?:\s*+(?:</function>|</tool_call>|</{DSML}\w++>|```(?!\w)))*+")
PARAMETER = re.compile(
    rf'\s*+(?:<parameter=|<arg_key>|<{DSML}parameter name=")(?P<name>\w++)'
    r'(?:</arg_key>\s*+<arg_value>|"?(?: string="(?:true|(?P<json>false))")?>)'
    rf"(?P<value>.*?)</(?:(?:{DSML})?parameter|arg_value)>",
    re.DOTALL,
)


def begins_at(text: str, start: int) -> bool:
    opening = OPENING.match(text, start)
    return bool(opening and (opening["name"] or re.match(r"\[?\s*\{", text[opening.end() :])))


def data_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON that begins at `start`, and where it ends."""
    opening = OPENING.match(text, start)
    assert opening  # every part of the pattern is optional
    at, name = opening.end(), opening["name"]
    if text.startswith(("{", "["), at):
        end = closing(text, at) or len(text)
        data = parse_data(undoubled(text[at:end]))
    else:
        data, end = {}, at
        while parameter := PARAMETER.match(text, end):
            value, end = parameter["value"].strip("\n"), parameter.end()
            data[parameter["name"]] = parse_data(value) if parameter["json"] else value
        if not name or not text[end:].lstrip().startswith("</"):
            raise Unreadable("its tool call is cut off, or holds no JSON")
    ending = ENDING.match(text, end)
    return {"name": name, "arguments": data} if name else data, ending.end() if ending else end


def field(data: dict[Any, Any], *names: str) -> Any:
    spelled = {str(key).lower().replace(" ", "_"): value for key, value in data.items()}
    return next((spelled[name] for name in names if spelled.get(name) is not None), None)


def calls_in(data: Any, depth: int = 3) -> list[dict[str, Any]]:
    """Each as {"tool_name", "arguments", "think"}. {"name": "Ada", "born": 1815} holds none."""
    if isinstance(data, list) and depth:
        return [call for item in data for call in calls_in(item, depth - 1)]
    if not isinstance(data, dict) or not depth:
        return []
    name, arguments = field(data, "tool_calls", *NAME_KEYS), field(data, *ARGUMENT_KEYS)
    thought = field(data, "thought", "think")
    thought = thought if isinstance(thought, str) else None
    if isinstance(name, dict | list):  # {"type": "function", "function": {...}}
        return [call | {"think": thought} for call in calls_in(name, depth - 1)]
    if not isinstance(name, str) or (arguments is None and "tool_name" not in data):
        return []
    if isinstance(arguments, str) and re.match(r"""\s*\{\s*["'}]""", arguments):
        arguments = parse_data(arguments)  # OpenAI's shape: JSON inside a JSON string
    return [{"tool_name": name, "arguments": arguments, "think": thought}]
