"""A typed answer: what the model is told of the type, and the value that its reply holds."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pydantic

from reactloop.base.errors import InputError
from reactloop.base.text import json_or_text, shorten
from reactloop.dialects.arguments import parse_data
from reactloop.dialects.reading import Unreadable

# Alone in a fence; or an object or a list that a few words stand around.
WRAPPED = re.compile(r"\A```\w*+\s*+(.*)```\Z|(?:[:\n]\s*+(?=\[)|(?=\{))(\{.*\}|\[.*\])", re.DOTALL)
FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
HOLDERS = ("answer", "value", "result", "items")  # as in {"type": "integer", "value": 7}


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
    """Such as {"name": "<string>"}. Shown only a schema, a small model writes a schema."""
    if not isinstance(schema, dict) or not depth:
        return "<value>"
    schema = known.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if fields := schema.get("properties"):
        shown = (f'"{name}": {form_of(kind, known, depth - 1)}' for name, kind in fields.items())
        return f"{{{', '.join(shown)}}}"
    if "items" in schema:
        return f"[{form_of(schema['items'], known, depth - 1)}, ...]"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(form_of(option, known, depth - 1) for option in options)
    if "const" in schema:
        return json.dumps(schema["const"])
    choices = schema.get("enum") or [True, False] * (schema.get("type") == "boolean")
    if schema.get("type") == "string" and not choices:
        return f'"<{FORMATS.get(schema.get("format", ""), schema.get("format", "string"))}>"'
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
        self.fields = set(schema.get("properties", ()))
        self.schema = json.dumps(schema, ensure_ascii=False)

    def request(self, has_tools: bool) -> str:
        """Shown the form at once, a small model fills it in, and uses no tool. So that waits."""
        fit = f"Your final answer must fit this JSON schema: {self.schema}"
        return fit if has_tools else f"{fit}\nWrite it alone, with your own values, as: {self.form}"

    def value_in(self, reply: str) -> Any:
        faults: list[str] = []
        for reading in readings(reply.strip()):
            try:
                value = self.adapter.validate_json(reading)
            except pydantic.ValidationError as error:
                found = error.errors()[:5]
                faults.append("; ".join(": ".join([*map(str, f["loc"]), f["msg"]]) for f in found))
                continue
            keys = json.loads(reading) if self.fields else None
            if not keys or not isinstance(keys, dict) or self.fields & keys.keys():
                return value
            faults.append("it has none of the fields")  # and each would get its default, in silence
        listed = shorten(faults[0], 400)
        # Told only to write the form, a small model writes its last reply again.
        cure = f"Convert it to this format: {self.form}"
        raise Misfit(f"Error: that has the wrong format ({listed}). {cure}")


def readings(reply: str) -> Iterator[str]:
    """The JSON that a reply may stand for, the likeliest first."""
    wrapped = WRAPPED.search(reply) if json_or_text(reply) is reply else None
    text = (wrapped[1] or wrapped[2] or "").strip() if wrapped else reply
    if text.startswith(("{", "[")) and json_or_text(text) is text:
        with suppress(Unreadable, TypeError):
            text = json.dumps(parse_data(text))  # ['red'], as Python spells it
    data = json_or_text(text)
    if data is not text or wrapped:
        yield text
    if isinstance(data, dict) and len(keys := data.keys() - {"type"}) == 1:
        yield from (json.dumps(data[key]) for key in keys if key in HOLDERS)
    yield json.dumps(reply)  # a str or a Literal needs no quotes
