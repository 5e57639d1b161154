"""A typed answer: showing the model `output_type`, and finding a value of it in the reply."""

import itertools
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pydantic

from reactloop.base.errors import InputError
from reactloop.base.messages import Schema
from reactloop.base.notes import note
from reactloop.base.text import NOTHING_FOUND, json_or_text, shorten
from reactloop.dialects import arguments
from reactloop.dialects.arguments import Unreadable

FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM:SS", "date-time": "YYYY-MM-DDTHH:MM:SS"}
PLAIN_FORMS = {"boolean": "true or false", "null": "null"}
MAX_EXPANSIONS = 200  # types that all refer to each other would give a form of no useful size
MAX_PIECES = 100  # of JSON, among the words of one reply
ALONE_IN_FENCE = re.compile(r"```\w*+\s*+(.*)```", re.DOTALL)
STARTS_JSON = re.compile(
    r"""
      \{ (?=\s*+["'}])          # an object
    | \[ (?=\s*+\{)             # a list of objects
    | (?:^|:) [ \t]*+ \[        # any other list, at the start of a line or after a colon
    """,
    re.MULTILINE | re.VERBOSE,
)
CITATION = re.compile(r"\[\d{1,2}\]")  # as in "Source: [1]"
JSON_STRING = re.compile(r""" "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? """, re.VERBOSE)
LIST_OF_NUMBERS = re.compile(r"\[([-\d\s,.]++)\]")
ONE_NUMBER_WITH_COMMAS = re.compile(r"-?[1-9]\d?(?:,\d{3})+(?:\.\d+)?")  # 6,650
# A small model may wrap its value, as in {"answer": 7} or {"type": "integer", "value": 7}.
WRAPPER_KEYS = ("answer", "value", "result", "items")
JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
UNKNOWN_KEY_ERRORS = ("extra_forbidden", "unexpected_keyword_argument")  # pydantic's names

NOT_FOUND_BUT_A_VALUE = (
    "Error: your reply says that the answer was not found, but it also gives a value. "
    "Never make up a value. If you did find the answer, reply with the value alone."
)


class OutputError(Exception):
    """The reply holds no value of the type. The message tells the model why."""


class OutputType:
    """The type that an answer must have."""

    def __init__(self, kind: Any) -> None:
        try:
            self.adapter: pydantic.TypeAdapter[object] = pydantic.TypeAdapter(kind)
            schema = without_titles(self.adapter.json_schema())
        except pydantic.PydanticUserError as error:
            cause = shorten(str(error), 120)
            raise InputError(f"Give output_type a type that JSON can hold: {cause}") from None
        self.form = form_of(schema)
        self.schema = json.dumps(schema, ensure_ascii=False)

    def value_in(self, reply: str) -> object:
        """Return the one value of this type that the reply holds, or raise OutputError."""
        reply = reply.strip()
        pieces, words = split_json(reply)
        values, errors = self.values_in(pieces)

        if values and NOTHING_FOUND.search(words):
            errors.insert(0, OutputError(NOT_FOUND_BUT_A_VALUE))
        elif any(value != values[0] for value in values[1:]):
            errors.insert(0, self.wrong_format("it gives several values, and must give one"))
        elif values:
            if pieces != [reply]:
                note("spelling", f"a value was read out of {shorten(reply, 200)!r}")
            return values[0]

        try:  # a str or a Literal needs no quotes, so the whole reply may be the value
            return self.validate(json.dumps(reply))
        except OutputError as error:
            errors.append(error)
        raise errors[0]

    def values_in(self, pieces: list[str]) -> tuple[list[object], list[OutputError]]:
        """Return the values of the pieces of JSON that fit, and the errors of the others."""
        values, errors = [], []
        for piece in pieces:
            try:
                values.append(self.validate_or_unwrap(piece))
            except OutputError as error:
                errors.append(error)
        return values, errors

    def validate_or_unwrap(self, written: str) -> object:
        """Return the value of a piece of JSON, or else of what a wrapper in that piece holds."""
        if has_ambiguous_comma(written):
            raise self.wrong_format(
                "a comma may be part of a number. Write numbers without commas, "
                "and put a space after each comma of a list"
            )
        text = as_json(written)
        try:
            return self.validate(text)
        except OutputError:
            inner = unwrapped(text)
            if inner:
                with suppress(OutputError):
                    value = self.validate(inner)
                    note("spelling", f"a value was read out of {shorten(written, 200)!r}")
                    return value
            raise

    def validate(self, text: str) -> object:
        """Return the value of this JSON. A key that the type would drop is an error too."""
        try:
            return self.adapter.validate_json(text, extra="forbid")
        except pydantic.ValidationError as error:
            faults = error.errors()

        # extra="forbid" also overrules a type that keeps unknown keys, so see what is kept.
        with suppress(pydantic.ValidationError):  # it has other faults too, which `faults` names
            value = self.adapter.validate_json(text)
            kept = self.adapter.dump_python(value, mode="json", by_alias=True)
            unknown_keys = [fault for fault in faults if fault["type"] in UNKNOWN_KEY_ERRORS]
            faults = [fault for fault in unknown_keys if not has_path(kept, fault["loc"])]
            if not faults:
                return value

        listed = []
        for fault in faults[:5]:
            is_unknown = fault["type"] in UNKNOWN_KEY_ERRORS
            problem = "there is no such field" if is_unknown else fault["msg"]
            listed.append(": ".join([*map(str, fault["loc"]), problem]))
        raise self.wrong_format("; ".join(listed))

    def wrong_format(self, problem: str) -> OutputError:
        """Return the error that names the problem and shows the form."""
        # Told only to write the form, a small model writes its last reply again.
        advice = f"Convert it to this format: {self.form}"
        return OutputError(f"Error: that has the wrong format ({shorten(problem, 400)}). {advice}")


def split_json(reply: str) -> tuple[list[str], str]:
    """Return the pieces of JSON in a reply, and the words that stand around them."""
    fence = ALONE_IN_FENCE.fullmatch(reply)
    whole = fence[1].strip() if fence else reply
    if is_json(whole):
        return [whole], ""

    pieces: list[str] = []
    words: list[str] = []
    position = 0
    while opening := STARTS_JSON.search(reply, position):
        if len(pieces) == MAX_PIECES:
            return [], reply
        start = opening.end() - 1
        # JSON that never closes takes the rest, so that no part of it passes for the whole.
        end = arguments.after_closing_bracket(reply, start) or len(reply)
        words.append(reply[position:start])
        pieces.append(reply[start:end])
        position = end
    words.append(reply[position:])
    return [piece for piece in pieces if not CITATION.fullmatch(piece)], " ".join(words)


def is_json(text: str) -> bool:
    """Return whether the whole text is valid JSON."""
    return json_or_text(text) is not text


def as_json(written: str) -> str:
    """Return ["red"] for Python's ['red']. Any other text is returned as it is."""
    if is_json(written):
        return written
    try:
        return arguments.as_json(arguments.parse_data(written))
    except Unreadable:
        return written  # pydantic will say what is wrong with it


def unwrapped(text: str) -> str | None:
    """Return the JSON inside a wrapper such as {"answer": 7}, or None if there is no wrapper."""
    data = json_or_text(text)
    if not isinstance(data, dict):
        return None
    if data.get("type") in JSON_TYPES:
        del data["type"]
    if len(data) != 1:
        return None
    key, value = data.popitem()
    return json.dumps(value) if key in WRAPPER_KEYS else None


def has_ambiguous_comma(written: str) -> bool:
    """Return whether a list such as [6,650, 6,400] or [6,650] may have commas inside numbers."""
    without_strings = JSON_STRING.sub("", written)
    for numbers in LIST_OF_NUMBERS.findall(without_strings):
        if ONE_NUMBER_WITH_COMMAS.fullmatch(numbers.strip()):
            return True
        if re.search(r"\d,\d{3}(?!\d)", numbers) and re.search(r",\s", numbers):
            return True
    return False


def has_path(data: object, path: Sequence[str | int]) -> bool:
    """Return whether the data has a key at this path, such as ("places", 0, "city").

    Pydantic's paths also name the members of a union. The data lacks those, so they are skipped.
    """
    *steps, key = path
    for step in steps:
        if isinstance(data, dict):
            data = data.get(step, data)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
    return isinstance(data, dict) and key in data


# The form that the model is shown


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
