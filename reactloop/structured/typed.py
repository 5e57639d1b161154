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


class OutputType:
    def __init__(self, kind: Any) -> None:
        try:
            self.adapter = pydantic.TypeAdapter(kind)
            schema = json.dumps(self.adapter.json_schema(), ensure_ascii=False)
        except pydantic.PydanticUserError as error:
            cause = shorten(str(error), 120)
            raise InputError(f"Give output_type a type that JSON can hold: {cause}") from None
        self.request = (
            f"Your final answer must be JSON alone: a value that fits this schema. {schema}"
        )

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
            raise Misfit(f"Error: your answer does not fit ({listed}). {self.request}") from None
