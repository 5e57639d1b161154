"""Turning the one argument of an Action into the named arguments of a tool.

An argument in quotes, as in pay("1,200"), is always one value. Several values are written as in
Python, pay(1200, currency="EUR"), or as a JSON object.
"""

import ast
import re

from reactloop.base.text import json_or_text
from reactloop.run.tool import Tool

Arguments = dict[str, object]
JSON_WORDS = {"true": True, "false": False, "null": None}
NUMBER_WITH_COMMAS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")  # 14,187,176
KEYWORD = re.compile(r"(?:^|, ?)(\w++) ?[=:]")  # city=


def one_value(text: str, tool: Tool) -> Arguments:
    """Return the text as the value of the tool's first required parameter."""
    if tool.takes_one_string:
        return {tool.argument_names[0]: text}
    if not text or not tool.argument_names:
        return {}
    name = (tool.schema.get("required") or tool.argument_names)[0]
    takes_text = any("string" in option.get("type", "string") for option in tool.options(name))
    return {name: text if takes_text else json_or_text(text)}


def named_arguments(text: str, written: str, tool: Tool) -> Arguments | str | None:
    """Return `1, 2`, `b=2` or `{"a": 1, "b": 2}` by name. Return None for one plain value.

    `text` is the argument that was parsed, and `written` is the same with its quotes and its
    keyword. Keywords that are not Python, as in `city=New York`, come back as a string, which no
    tool accepts.
    """
    names = tool.argument_names
    takes_several = len(names) > 1
    if not takes_several and written != text and not text.startswith("{"):
        return None  # the only value has already been taken out of its quotes or its keyword
    if NUMBER_WITH_COMMAS.fullmatch(written) and len(tool.schema.get("required", [])) < 2:
        return None
    try:
        values, keywords = parse_call(written)
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        has_keyword = set(KEYWORD.findall(written)) & set(names)
        return written if takes_several and has_keyword else None

    # For a tool with one parameter, `1, 2` and `a=6, b=7` may be the text that it takes.
    has_text = any(isinstance(value, str) for value in values)
    are_several = len(values) + len(keywords) > 1 and (takes_several or has_text)
    if not are_several and not keywords.keys() & names:
        return None
    # A value too many gets a name that the tool lacks, so the model is told about it.
    places = names + [f"argument {index + 1}" for index in range(len(names), len(values))]
    return dict(zip(places, values, strict=False)) | keywords


def parse_call(written: str) -> tuple[list[object], Arguments]:
    """Return the values and the keywords in `1, b=2`. An object alone holds keywords."""
    data = json_or_text(written)
    if isinstance(data, dict):
        return [], data
    call: ast.Call = ast.parse(f"call({written})", mode="eval").body  # type: ignore[assignment]
    values = [ast.literal_eval(node) for node in call.args]
    keywords = {str(keyword.arg): keyword_value(keyword.value) for keyword in call.keywords}
    if len(values) == 1 and isinstance(values[0], dict) and not keywords:
        return [], values[0]
    return values, keywords


def keyword_value(node: ast.expr) -> object:
    """Return a keyword's value. A bare word is text, as in city=Oslo, or one of JSON's words."""
    if isinstance(node, ast.Name):
        return JSON_WORDS.get(node.id, node.id)
    return ast.literal_eval(node)
