"""Turning the one argument of an Action into the named arguments of a tool.

An argument in quotes, as in pay("1,200"), is always one value. Several values are written as in
Python, pay(1200, currency="EUR"), or as a JSON object.
"""

import ast
import re

from reactloop.base.text import json_or_text
from reactloop.run.calls.signature import Tool

Arguments = dict[str, object]
JSON_WORDS = {"true": True, "false": False, "null": None}
NUMBER_WITH_COMMAS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")  # 14,187,176


def arguments_in(text: str, written: str, tool: Tool) -> tuple[Arguments, str]:
    """Return the arguments by name, and how the model wrote them if it wrote several or a keyword.

    `text` is the argument that was parsed. `written` is the same with its quotes and its keyword,
    or "" if `text` is known to be one value.
    """
    named = named_arguments(text, written, tool)
    if named is not None:
        return named, written

    names = tool.argument_names
    if tool.takes_one_string:
        return {names[0]: text}, ""
    if not text or not names:
        return {}, ""
    name = (tool.schema.get("required") or names)[0]
    takes_text = any("string" in option.get("type", "string") for option in tool.options(name))
    return {name: text if takes_text else json_or_text(text)}, ""


def named_arguments(text: str, written: str, tool: Tool) -> Arguments | None:
    """Return `1, 2`, `b=2` or `{"a": 1, "b": 2}` by name. Return None for one plain value."""
    names = tool.argument_names
    is_json = text.startswith("{") and written.startswith("{")
    if len(names) < 2 and written != text and not is_json:
        return None  # the only value has already been taken out of its quotes or its keyword
    if NUMBER_WITH_COMMAS.fullmatch(written) and len(tool.schema.get("required", [])) < 2:
        return None

    named = python_arguments(written, names)
    if named is None and len(names) > 1:
        return unquoted_keywords(written, names)
    return named


def python_arguments(written: str, names: list[str]) -> Arguments | None:
    """Read the text as what stands between the brackets of a Python call, if it can be that."""
    parsed = parse_call(written)
    if parsed is None:
        return None
    values, keywords = parsed

    if len(values) == 1 and isinstance(values[0], dict) and not keywords:
        # An object holds the arguments by name, unless it is itself the one value.
        fields = values[0]
        has_known_name = any(name in fields for name in names)
        has_several = len(names) > 1 and len(fields) > 1
        return fields if has_known_name or has_several else None

    if len(values) + len(keywords) < 2:
        return keywords if any(name in keywords for name in names) else None

    if len(names) < 2:
        has_known_name = any(name in keywords for name in names)
        has_text = any(isinstance(value, str) for value in values)
        if not has_known_name and not has_text:
            return None  # "1, 2" and "a=6, b=7" may be the text that the tool takes

    arguments: Arguments = {}
    for index, value in enumerate(values):
        # A value too many gets a name that the tool lacks, so the model is told about it.
        name = names[index] if index < len(names) else f"argument {index + 1}"
        arguments[name] = value
    return arguments | keywords


def parse_call(written: str) -> tuple[list[object], Arguments] | None:
    """Return the values and the keywords in `1, b=2`, or None if they are not all literals."""
    if not re.search("[,={]", written):
        return None
    data = json_or_text(written)
    if isinstance(data, dict):
        return [data], {}
    try:
        call = ast.parse(f"call({written})", mode="eval").body
        if not isinstance(call, ast.Call):
            return None
        values = [ast.literal_eval(node) for node in call.args]
        keywords = {str(keyword.arg): keyword_value(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return values, keywords


def keyword_value(node: ast.expr) -> object:
    """Return a keyword's value. A bare word is text, as in city=Oslo, or one of JSON's words."""
    if isinstance(node, ast.Name):
        return JSON_WORDS.get(node.id, node.id)
    return ast.literal_eval(node)


def unquoted_keywords(written: str, names: list[str]) -> Arguments | None:
    """Read `city=New York, days: 2`, which is not Python. Return None if no name begins it."""
    any_name = "|".join(re.escape(name) for name in names)
    # This gives ["", "city", "New York", "days", "2"].
    before, *parts = re.split(rf"(?:^|, ?)({any_name}) ?[=:] ?", written)
    if before or not parts:
        return None
    keys, values = parts[0::2], parts[1::2]
    return {key: json_or_text(value) for key, value in zip(keys, values, strict=True)}
