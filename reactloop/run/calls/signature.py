"""A plain function as a tool: its name, its description, its schema and its checked arguments."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, cast, get_type_hints
from zlib import crc32

import pydantic
from pydantic.fields import FieldInfo

from reactloop.base.errors import InputError
from reactloop.base.text import shorten
from reactloop.run.calls.docstrings import split_docstring

Function = Callable[..., Any]
Fault = tuple[Iterable[Any], str]  # where in the arguments, and what is wrong there

# Each marked function, with its marks. They cannot be attributes, since a method takes none.
# The function is kept too, so that its id is never given to another object.
marked: dict[tuple[int, int], tuple[object, set[str]]] = {}


class BadCall(Exception):
    """The model gave a tool the wrong arguments."""


def identity(function: object) -> tuple[int, int]:
    """Return a key for a function. Python makes `shop.refund` anew each time, so id() is none."""
    return id(getattr(function, "__self__", None)), id(getattr(function, "__func__", function))


def mark(function: object, marks: set[str]) -> None:
    """Add marks, such as "read_only", to a function.

    "polls" and "read_only" replace an earlier "acts", which an MCP tool gets by default.
    """
    if not marks:
        return
    held = marks_of(function)
    if marks & {"polls", "read_only"}:
        held = held - {"acts"}
    marked[identity(function)] = (function, held | marks)


def marks_of(function: object) -> set[str]:
    """Return the marks that a function has been given."""
    entry = marked.get(identity(function))
    return entry[1] if entry else set()


def ascii_name(name: str) -> str:
    """Return a name that providers allow: up to 64 ASCII letters, digits, _ and -."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if name.isascii() and len(name) <= 64:
        return plain
    return f"t{crc32(name.encode()):x}_{plain[:54]}"  # the checksum keeps 天気 apart from 時刻


def one_line(text: str) -> str:
    """Return the text with single spaces, and no line break."""
    return " ".join(text.split())


class Tool:
    """What we know of a function that a model may call."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.inner: Any = function.func if isinstance(function, partial) else function
        # `code` is the function that has the type hints.
        if hasattr(self.inner, "__qualname__"):  # a function, a method or a class
            self.code: Any = getattr(self.inner, "__func__", self.inner)
        else:  # an object that can be called
            self.code = self.inner.__call__  # type: ignore[operator]
        inner_name = getattr(self.inner, "__name__", type(self.inner).__name__)
        self.name: str = getattr(function, "__name__", inner_name).strip("<>")  # <lambda>
        self.ascii_name = ascii_name(self.name)

        assigned_docstring = getattr(function, "__dict__", {}).get("__doc__")  # as on a partial
        self.docstring = assigned_docstring or self.code.__doc__ or inspect.getdoc(self.inner) or ""

        marks = marks_of(function) | marks_of(self.inner) | marks_of(inspect.unwrap(self.inner))
        marks |= marks_of(getattr(function, "agent", None))  # of a sub-agent
        self.acts = "acts" in marks
        self.polls = "polls" in marks and not self.acts
        self.read_only = "read_only" in marks and not self.acts
        self.same_thread = "same_thread" in marks

    @cached_property
    def description(self) -> str:
        """The docstring without its `Args:` section, which goes into the schema."""
        return one_line(split_docstring(self.docstring)[0])

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The parameters that the model may give: not *args, **kwargs or those of a partial."""
        bound = self.function.keywords if isinstance(self.function, partial) else {}
        parameters = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if not is_starred and name not in bound:
                parameters[name] = parameter
        return parameters

    @property
    def argument_names(self) -> list[str]:
        """The parameters' names, in order."""
        return list(self.parameters)

    @property
    def takes_one_string(self) -> bool:
        """Whether it has just one parameter, which is required and takes any string."""
        if len(self.parameters) != 1:
            return False
        (only,) = self.parameters.values()
        return only.default is only.empty and only.annotation in (str, "str", only.empty)

    @cached_property
    def checker(self) -> pydantic.TypeAdapter[Any]:
        """A pydantic validator for the arguments.

        pydantic calls the function that it validates. So it is given a stand-in, which has the
        tool's parameters but only returns its arguments.
        """

        def stand_in(**arguments: Any) -> dict[str, Any]:
            return arguments

        by_name = [one.replace(kind=one.KEYWORD_ONLY) for one in self.parameters.values()]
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
        """The JSON schema of the arguments."""
        schema = self.checker.json_schema()
        descriptions = split_docstring(self.docstring)[1]
        for name, parameter in schema["properties"].items():
            parameter.pop("title", None)  # it only repeats the name
            if descriptions.get(name):
                parameter.setdefault("description", descriptions[name])
        return schema

    def options(self, name: str) -> list[dict[str, Any]]:
        """Return the schema of each type that a parameter takes. `int | None` has two."""
        parameter = self.schema["properties"][name]
        if not isinstance(parameter, dict):  # the schema `true` allows anything
            return [{}]
        definitions = self.schema.get("$defs", {})
        options = []
        for option in parameter.get("anyOf", [parameter]):
            if isinstance(option, dict):
                referred_to = option.get("$ref", "").rpartition("/")[2]  # "#/$defs/Unit"
                options.append(definitions.get(referred_to, option))
        return options

    @property
    def listing(self) -> str:
        """Its line in the text agent's prompt. A model writes its calls as this shows them."""
        arguments = ", ".join(f'"{name}"' for name in self.argument_names)
        line = f"- {self.name}({arguments}): {one_line(self.docstring)}"
        if self.takes_one_string:
            return line
        for name in self.argument_names:
            choices = [value for option in self.options(name) for value in option.get("enum", ())]
            if choices:
                line += f" {name} is one of {json.dumps(choices, ensure_ascii=False)}."
        return line

    def check(self, arguments: Any) -> dict[str, Any]:
        """Return the arguments, each as the type that the function asks for, or raise BadCall."""
        if not isinstance(arguments, dict):
            raise self.mistake([([], f"not a JSON object: {shorten(str(arguments), 200)}")])
        return self.validated(arguments)

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check a dict of arguments against the function's type hints."""
        if self.takes_one_string and list(arguments) == self.argument_names:
            (value,) = arguments.values()
            if isinstance(value, str):
                return dict(arguments)  # the usual call, for which no validator need be built
        try:
            checked = self.checker.validate_python(arguments)
            values = {}
            for name, parameter in self.parameters.items():
                # Python itself fills in a plain default, but not a pydantic Field.
                is_field = isinstance(parameter.default, FieldInfo)
                if name in arguments or is_field or parameter.kind is parameter.POSITIONAL_ONLY:
                    value = checked[name]
                    # pydantic checks an Iterable only while it is read, so it is read now.
                    values[name] = list(value) if isinstance(value, Iterator) else value
            return values
        except pydantic.ValidationError as error:
            raise self.mistake([(fault["loc"], fault["msg"]) for fault in error.errors()]) from None

    def is_default(self, name: str, values: dict[str, Any]) -> bool:
        """Return whether one of the checked values is just its parameter's default."""
        if name not in self.parameters:
            return False
        default = self.parameters[name].default
        if isinstance(default, FieldInfo):
            default = default.get_default(call_default_factory=True, validated_data=values)
        return repr(values[name]) == repr(default)

    def bound(self, values: dict[str, Any]) -> Callable[[], Any]:
        """Return the function with these values filled in, ready to be called."""
        named = dict(values)
        positional = []
        for name, parameter in self.parameters.items():
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(named.pop(name))
        return partial(self.function, *positional, **named)

    def mistake(self, faults: list[Fault]) -> BadCall:
        """Return the error that tells the model what is wrong, and what the tool expects."""
        listed = "; ".join(": ".join([*map(str, where), what]) for where, what in faults[:5])
        return BadCall(
            f"wrong arguments for {self.name} ({shorten(listed, 400)}). "
            f"It expects this JSON schema: {json.dumps(self.schema, ensure_ascii=False)}",
        )


class SchemaTool(Tool):
    """A function that brings its own `input_schema`, as an MCP server's tools do."""

    @cached_property
    def description(self) -> str:
        return one_line(self.docstring)  # its schema is not ours to add to

    @cached_property
    def schema(self) -> dict[str, Any]:
        return {"properties": {}} | dict(self.inner.input_schema)

    @property
    def argument_names(self) -> list[str]:
        return list(self.schema["properties"])

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Check a dict of arguments against the tool's own schema."""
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
