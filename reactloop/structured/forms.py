"""Showing a model the type of its answer, as a JSON schema and as a form to fill in."""

import json
from typing import Any

from reactloop.base.messages import Schema

FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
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


def form_of(schema: Schema) -> str:
    """Return a form such as {"name": "<string>"}. Shown only a schema, a small model writes one."""
    return FormWriter(schema.get("$defs", {})).write(schema)


def quote(value: object) -> str:
    """Return a value as JSON, with its letters as they are."""
    return json.dumps(value, ensure_ascii=False)


class FormWriter:
    """Writes the form of one schema, and follows its references to nested types."""

    def __init__(self, definitions: dict[str, Schema]) -> None:
        self.definitions = definitions
        self.open_types: list[str] = []  # the nested types that are being written just now
        self.expansions = 0

    def write(self, schema: Schema | bool) -> str:
        """Return the form of one part of the schema."""
        if not isinstance(schema, dict):  # the schema `true` allows any value
            return "<value>"
        if "$ref" in schema:
            return self.write_nested_type(schema["$ref"].rpartition("/")[2])
        if schema.get("properties"):
            fields = schema["properties"].items()
            shown = [f"{quote(name)}: {self.write(kind)}" for name, kind in fields]
            return "{" + ", ".join(shown) + "}"
        if isinstance(schema.get("additionalProperties"), dict):  # a dict[str, ...]
            return '{"<key>": ' + self.write(schema["additionalProperties"]) + ", ...}"
        if "prefixItems" in schema:  # a tuple
            return "[" + ", ".join(self.write(item) for item in schema["prefixItems"]) + "]"
        if "items" in schema:
            return f"[{self.write(schema['items'])}, ...]"
        options = schema.get("anyOf") or schema.get("oneOf")
        if options:
            return " or ".join(self.write(option) for option in options)
        return plain_form(schema)

    def write_nested_type(self, name: str) -> str:
        """Return the form of a named type. Inside itself, a type is not written out again."""
        if name in self.open_types:
            return "<object>"
        if self.expansions == MAX_EXPANSIONS:
            return "<value>"
        self.expansions += 1
        self.open_types.append(name)
        form = self.write(self.definitions.get(name, {}))
        self.open_types.pop()
        return form


def plain_form(schema: Schema) -> str:
    """Return the form of a value that has no parts: its choices, or the name of its type."""
    kind = schema.get("type", "value")
    if "const" in schema:
        return quote(schema["const"])
    if schema.get("enum"):
        return " or ".join(quote(choice) for choice in schema["enum"])
    if kind == "boolean":
        return "true or false"
    if kind == "null":
        return "null"
    if kind == "string":
        name = schema.get("format", "string")
        return f'"<{FORMATS.get(name, name)}>"'
    return f"<{kind}>"
