"""Showing a model the type of its answer, as a JSON schema and as a form to fill in."""

import itertools
import json
from typing import Any

from reactloop.base.messages import Schema

FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
PLAIN_FORMS = {"boolean": "true or false", "null": "null"}
MAX_EXPANSIONS = 200  # types that all refer to each other would give a form of no useful size


def without_titles(schema: Any) -> Any:
    """Return a schema without its titles. A small model takes "City" for the city's name."""
    if isinstance(schema, list):
        return [without_titles(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: without_titles(value)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))  # a field may be named "title" too
    }


def quote(value: object) -> str:
    """Return a value as JSON, with its letters as they are."""
    return json.dumps(value, ensure_ascii=False)


def form_of(whole: Schema) -> str:
    """Return a form such as {"name": "<string>"}. Shown only a schema, a small model writes one."""
    expansions = itertools.count()

    def write(schema: Schema | bool, inside: list[str]) -> str:
        """Return the form of one part. A type is not written out again `inside` itself."""
        if not isinstance(schema, dict):  # the schema `true` allows any value
            return "<value>"
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            if name in inside:
                return "<object>"
            if next(expansions) >= MAX_EXPANSIONS:
                return "<value>"
            return write(whole.get("$defs", {}).get(name, {}), [*inside, name])
        if schema.get("properties"):
            fields = schema["properties"].items()
            shown = [f"{quote(name)}: {write(kind, inside)}" for name, kind in fields]
            return "{" + ", ".join(shown) + "}"
        if isinstance(schema.get("additionalProperties"), dict):  # a dict[str, ...]
            return '{"<key>": ' + write(schema["additionalProperties"], inside) + ", ...}"
        if "prefixItems" in schema:  # a tuple
            return "[" + ", ".join(write(item, inside) for item in schema["prefixItems"]) + "]"
        if "items" in schema:
            return f"[{write(schema['items'], inside)}, ...]"
        options = schema.get("anyOf") or schema.get("oneOf") or []
        return " or ".join(write(option, inside) for option in options) or plain_form(schema)

    return write(whole, [])


def plain_form(schema: Schema) -> str:
    """Return the form of a value that has no parts: its choices, or the name of its type."""
    kind = schema.get("type", "value")
    if "const" in schema:
        return quote(schema["const"])
    if schema.get("enum"):
        return " or ".join(quote(choice) for choice in schema["enum"])
    if kind == "string":
        name = schema.get("format", "string")
        return f'"<{FORMATS.get(name, name)}>"'
    return PLAIN_FORMS.get(str(kind), f"<{kind}>")
