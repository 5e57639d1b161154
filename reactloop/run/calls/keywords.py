"""The text format gives a tool one string. It may spell several arguments, or a keyword."""

import ast
import re
from typing import Any

from reactloop.base.text import json_or_text
from reactloop.run.calls.signature import Tool

KEYWORD = re.compile(r"(\w+) ?[=:] ?(.*)", re.DOTALL)
JSON_WORDS = {"true": True, "false": False, "null": None}


def arguments_in(text: str, written: str, tool: Tool) -> tuple[dict[str, Any], str]:
    """The arguments by name; and, if the model spelled out several or a keyword, how it did."""
    names = tool.argument_names
    if (several := named_arguments(text, written, names)) is not None:
        return several, written or text
    if tool.takes_one_string:
        return {names[0]: text}, ""
    if not text or not names:
        return {}, ""
    name = next(iter(tool.schema.get("required", [])), names[0])
    is_text = any("string" in option.get("type", "string") for option in tool.options(name))
    return {name: text if is_text else json_or_text(text)}, ""


def named_arguments(argument: str, written: str, names: list[str]) -> dict[str, Any] | None:
    """`{"a": 1, "b": 2}`, `b=2` or `1, 2`, by name. None if it is one plain argument.

    `written` is the argument before it lost its quotes or its lone keyword.
    """
    if written == argument or len(names) > 1:
        if (named := spelled(written, names)) is not None:
            return named
        if len(names) > 1 and KEYWORD.match(written):  # city: Oslo, or city=New York
            parts = re.split(rf"(?:^|, ?)({'|'.join(map(re.escape, names))}) ?[=:] ?", written)
            if not parts[0]:
                return dict(zip(parts[1::2], map(json_or_text, parts[2::2]), strict=True))
    is_list = len(names) > 1 and "," in argument
    return spelled(argument, names) if is_list or argument.startswith("{") else None


def spelled(text: str, names: list[str]) -> dict[str, Any] | None:
    if not re.search("[,={]", text):
        return None
    try:
        call = ast.parse(f"call({text})", mode="eval").body
        if not isinstance(call, ast.Call):
            return None
        given = json_or_text(text)
        values = [given] if isinstance(given, dict) else [ast.literal_eval(a) for a in call.args]
        named = {str(word.arg): literal(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    if len(values) == 1 and isinstance(values[0], dict) and not named:
        is_ours = set(names) & set(values[0]) or min(len(names), len(values[0])) > 1
        return values[0] if is_ours else None
    if len(values) + len(named) < 2:
        return named if set(names) & set(named) else None
    if len(names) < 2 and not named and not any(isinstance(value, str) for value in values):
        return None  # 14,187,176 is a number
    spare = (f"argument {position}" for position in range(len(names) + 1, len(values) + 1))
    return dict(zip([*names, *spare], values, strict=False)) | named


def literal(node: ast.expr) -> Any:
    return (
        JSON_WORDS.get(node.id, node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)
    )
