"""A typed answer: what the model is told of the type, and the value that its reply holds."""

import json
import re
from contextlib import suppress
from typing import Any

import pydantic

from reactloop.base.errors import InputError
from reactloop.base.text import json_or_text, shorten

# Alone in a fence; or an object or a list that a few words stand around.
WRAPPED = re.compile(r"\A```\w*+\s*+(.*)```\Z|(?:[:\n]\s*+(?=\[)|(?=\{))(\{.*\}|\[.*\])", re.DOTALL)


class Misfit(Exception):
    """The reply holds no value of the type. The message tells the model why."""


def without_titles(schema: Any) -> Any:
    """A small model takes the title "City" for the city's name."""
    if isinstance(schema, list):
        return list(map(without_titles, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        k: without_titles(v) for k, v in schema.items() if k != "title" or not isinstance(v, str)
    }


def form_of(schema: Any, known: dict[str, Any], depth: int = 4) -> str:
    """Such as {"name": <string>}. Shown only a schema, a small model writes a schema."""
    if not isinstance(schema, dict) or not depth:
        return "<value>"
    schema = known.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if fields := schema.get("properties"):
        shown = (f'"{name}": {form_of(kind, known, depth - 1)}' for name, kind in fields.items())
        return f"{{{', '.join(shown)}}}"
    if "items" in schema:
        return f"[{form_of(schema['items'], known, depth - 1)}, ...]"
    if options := schema.get("anyOf"):
        return " or ".join(form_of(option, known, depth - 1) for option in options)
    choices = schema.get("enum") or [True, False] * (schema.get("type") == "boolean")
    return " or ".join(map(json.dumps, choices)) or f"<{schema.get('type', 'value')}>"


class OutputType:
    def __init__(self, kind: Any) -> None:
        try:
            self.adapter = pydantic.TypeAdapter(kind)
            schema = without_titles(self.adapter.json_schema())
        except pydantic.PydanticUserError as error:
            cause = shorten(str(error), 120)
            raise InputError(f"Give output_type a type that JSON can hold: {cause}") from None
        self.form = form_of(schema, schema.get("$defs", {}))
        self.schema = json.dumps(schema, ensure_ascii=False)

    def request(self, has_tools: bool) -> str:
        """Shown the form at once, a small model fills it in, and uses no tool. So that waits."""
        fit = f"final answer must fit this JSON schema: {self.schema}"
        if has_tools:
            return f"Use the tools first. Then your {fit}"
        return f"Your {fit}\nWrite it alone, with your own values, as: {self.form}"

    def value_in(self, reply: str) -> Any:
        as_words = json.dumps(text := reply.strip())  # for a str or a Literal, which need no quotes
        if json_or_text(text) is text:  # it is no JSON as it stands
            wrapped = WRAPPED.search(text)
            text = (wrapped[1] or wrapped[2] or "") if wrapped else as_words
        try:
            return self.adapter.validate_json(text)
        except pydantic.ValidationError as error:
            with suppress(pydantic.ValidationError):
                return self.adapter.validate_json(as_words)
            faults = (": ".join([*map(str, f["loc"]), f["msg"]]) for f in error.errors()[:5])
            listed = shorten("; ".join(faults), 400)
            raise Misfit(
                f"Error: your answer does not fit ({listed}). Write only: {self.form}"
            ) from None
