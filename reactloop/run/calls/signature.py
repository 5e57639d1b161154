"""A plain function as a tool: its name, its description, its schema and its checked arguments."""

import inspect
import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, cast, get_type_hints
from zlib import crc32

import pydantic
from pydantic.fields import FieldInfo

from reactloop.base.errors import InputError
from reactloop.base.text import shorten

Function = Callable[..., Any]
marked: dict[tuple[int, int], tuple[Function, set[str]]] = {}  # a method takes no attribute


class BadCall(Exception):
    """The model gave a tool the wrong arguments."""


def identity(function: Any) -> tuple[int, int]:
    return id(getattr(function, "__self__", None)), id(getattr(function, "__func__", function))


def mark(function: Function, marks: set[str]) -> None:
    """The latest word on what it does holds, as over the "acts" of an MCP tool with no hints."""
    if marks:
        held = marked.setdefault(identity(function), (function, set()))[1]
        if marks & {"polls", "read_only"}:
            held.discard("acts")
        held.update(marks)


def ascii_name(name: str) -> str:
    """All that providers allow. A checksum keeps apart names that have nothing else left."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return plain if name.isascii() and len(name) <= 64 else f"t{crc32(name.encode()):x}_{plain:.54}"


class Tool:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.inner: Any = function.func if isinstance(function, partial) else function
        is_object = not hasattr(self.inner, "__qualname__")
        self.code: Any = getattr(self.inner, "__call__" if is_object else "__func__", self.inner)
        name = getattr(self.inner, "__name__", type(self.inner).__name__)
        self.name: str = getattr(function, "__name__", name).strip("<>")
        self.ascii_name = ascii_name(self.name)
        own_words = getattr(function, "__dict__", {}).get("__doc__")
        words = own_words or self.code.__doc__ or inspect.getdoc(self.inner) or ""
        self.description = " ".join(words.split())
        layers = (function, self.inner, inspect.unwrap(self.inner))
        marks = {name for f in layers for name in marked.get(identity(f), (f, ()))[1]}
        self.polls, self.same_thread = "polls" in marks, "same_thread" in marks
        self.acts, self.read_only = "acts" in marks, "read_only" in marks and "acts" not in marks

    @cached_property
    def origin(self) -> list[object]:
        """The same for two tools of one code on the same things, even if each was made anew."""
        cells = getattr(self.code, "__closure__", None) or ()
        held = [cell.cell_contents for cell in cells if cell != type(cell)()]
        if isinstance(self.function, partial):
            held += [*self.function.args, *self.function.keywords.values()]
        owner = getattr(
            self.inner, "__self__", None if inspect.isfunction(self.inner) else self.inner
        )
        things = (v if isinstance(v, str | int | float) else id(v) for v in [owner, *held])
        return [getattr(self.code, "__code__", self.name), *things]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        bound = self.function.keywords if isinstance(self.function, partial) else {}
        return {
            name: p
            for name, p in inspect.signature(self.function).parameters.items()
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and name not in bound
        }

    @property
    def argument_names(self) -> list[str]:
        return list(self.parameters)

    @property
    def takes_one_string(self) -> bool:
        kinds = [p.annotation for p in self.parameters.values() if p.default is p.empty]
        return len(self.parameters) == 1 and kinds in ([str], ["str"], [inspect.Parameter.empty])

    @cached_property
    def checker(self) -> pydantic.TypeAdapter[Any]:
        """For a stand-in that has the tool's parameters, and only returns what it is given."""

        def stand_in(**arguments: Any) -> dict[str, Any]:
            return arguments

        by_name = [p.replace(kind=p.KEYWORD_ONLY) for p in self.parameters.values()]
        stand_in.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
        try:
            hints = get_type_hints(self.code, include_extras=True)
            stand_in.__annotations__ = {name: hints.get(name, Any) for name in self.parameters}
            return pydantic.TypeAdapter(cast(Any, stand_in), config={"coerce_numbers_to_str": True})
        except (NameError, pydantic.PydanticUserError) as error:
            cause = shorten(str(error), 120)
            raise InputError(f"Give {self.name} types that JSON can hold: {cause}") from None

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema = self.checker.json_schema()
        for part in schema["properties"].values():
            part.pop("title", None)  # it only repeats the name
        return schema

    def options(self, name: str) -> list[dict[str, Any]]:
        """The schemas of the values that one parameter takes."""
        kind, known = self.schema["properties"][name], self.schema.get("$defs", {})
        listed = kind.get("anyOf", [kind]) if isinstance(kind, dict) else [{}]  # it may be `true`
        listed = [option for option in listed if isinstance(option, dict)]
        return [known.get(option.get("$ref", "").rpartition("/")[2], option) for option in listed]

    @property
    def listing(self) -> str:
        """Its line in the text agent's prompt. A model writes its calls as this shows them."""
        arguments = ", ".join(f'"{name}"' for name in self.argument_names)
        line = f"- {self.name}({arguments}): {self.description}"
        for name in [] if self.takes_one_string else self.argument_names:
            if choices := [value for kind in self.options(name) for value in kind.get("enum", ())]:
                line += f" {name} is one of {json.dumps(choices, ensure_ascii=False)}."
        return line

    def check(self, arguments: Any) -> dict[str, Any]:
        """Each argument, made the type that the function asks for."""
        if not isinstance(arguments, dict):
            raise self.mistake([([], f"not a JSON object: {shorten(str(arguments), 200)}")])
        return self.validated(arguments)

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self.checker.validate_python(arguments)
        except pydantic.ValidationError as error:
            raise self.mistake([(fault["loc"], fault["msg"]) for fault in error.errors()]) from None
        return {
            name: values[name]
            for name, p in self.parameters.items()  # Python itself fills in a plain default
            if name in arguments or isinstance(p.default, FieldInfo) or p.kind is p.POSITIONAL_ONLY
        }

    def bound(self, values: dict[str, Any]) -> Callable[[], Any]:
        unnamed = [name for name, p in self.parameters.items() if p.kind is p.POSITIONAL_ONLY]
        named = {name: value for name, value in values.items() if name not in unnamed}
        return partial(self.function, *(values[name] for name in unnamed), **named)

    def mistake(self, faults: list[tuple[Iterable[Any], str]]) -> BadCall:
        listed = "; ".join(": ".join([*map(str, where), what]) for where, what in faults[:5])
        return BadCall(
            f"wrong arguments for {self.name} ({shorten(listed, 400)}). "
            f"It expects this JSON schema: {json.dumps(self.schema)}",
        )


class SchemaTool(Tool):
    """A function that brings its own `input_schema`, as an MCP server's tools do."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        return {"properties": {}} | dict(self.inner.input_schema)

    @property
    def argument_names(self) -> list[str]:
        return list(self.schema["properties"])

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            from jsonschema import Draft202012Validator, validators  # they come with the extra mcp
            from referencing import Registry

            kind = validators.validator_for(self.schema, Draft202012Validator)
            validator = kind(self.schema, registry=Registry())  # an empty one fetches no $ref
            faults = list(validator.iter_errors(arguments))
        except Exception:  # a schema that Python cannot use: the server judges the call
            faults = []
        if faults:
            raise self.mistake([(fault.path, fault.message) for fault in faults])
        return arguments
