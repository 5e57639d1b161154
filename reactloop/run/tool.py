"""Plain functions as tools: their marks, what a model is told of them, and their arguments."""

import inspect
import json
import re
import textwrap
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar, cast, get_type_hints, overload
from zlib import crc32

import pydantic
from pydantic.fields import FieldInfo

from reactloop.base.errors import InputError
from reactloop.base.text import shorten

F = TypeVar("F")
Function = Callable[..., Any]
Fault = tuple[Iterable[Any], str]  # where in the arguments, and what is wrong there

# A docstring's "Args:" line, and the lines below it that are empty or indented further.
ARGS_SECTION = re.compile(
    r"^( *)(?:Args|Arguments|Parameters): *\n(?P<entries>(?:\1 .*\n?| *\n)*)", re.MULTILINE
)
ENTRY = re.compile(r"^\*{0,2}(\w+) ?(?:\(.*?\))?:", re.MULTILINE)  # city (str):

registered: dict[str, Function] = {}
groups: dict[str, dict[str, Function]] = {}
# The marks of each function, by its identity. They cannot be attributes: a method takes none.
marked: dict[tuple[int, int], set[str]] = {}
never_freed: list[object] = []  # Python cannot tell us when these go, and reuses an object's id


class BadCall(Exception):
    """The model gave a tool the wrong arguments."""


class Delegate(ABC):
    """An agent that another can be given as a tool."""

    @abstractmethod
    def as_tool(self) -> Function:
        """Return a function that asks this agent."""


# Marks, and the registry that lets a string stand for a tool


@overload
def register_tool(*, group: str | None = None, **marks: bool) -> Callable[[F], F]: ...
@overload
def register_tool(function: F, group: str | None = None, **marks: bool) -> F: ...
def register_tool(  # type: ignore[misc]
    function: Any = None,
    group: str | None = None,
    *,
    read_only: bool = False,
    acts: bool = False,
    polls: bool = False,
    same_thread: bool = False,
) -> Any:
    """Let `tools=[...]` name this function, or its whole group, by a string.

    The marks say what the function does:
    read_only: it changes nothing. Only such calls are retried, or run at the same time.
    acts: it changes something, so the same call runs once in a run.
    polls: its result changes with time, so the same call may be repeated.
    same_thread: it runs in the thread that called the agent, and so with no time limit.
    """
    marks = {"read_only": read_only, "acts": acts, "polls": polls, "same_thread": same_thread}
    if function is None:  # @register_tool(acts=True)
        return partial(register_tool, group=group, **marks)
    if acts and (polls or read_only):
        raise InputError("A tool that acts runs once, so it cannot poll or be read_only. Keep one.")
    chosen = {name for name, given in marks.items() if given}
    if isinstance(function, Delegate):
        mark(function, chosen)  # each run makes a new function of an agent, which must inherit them
    for one in functions_of(function):
        mark(one, chosen)
        name = Tool(one).name
        registered[name] = one
        if group:
            groups.setdefault(group, {})[name] = one
    return function


def identity(function: object) -> tuple[int, int]:
    """Return a key for a function. Python makes `shop.refund` anew each time, so id() is none."""
    return id(getattr(function, "__self__", None)), id(getattr(function, "__func__", function))


def mark(function: object, marks: set[str]) -> None:
    """Add marks, such as "read_only", to a function. They last as long as it, or its object, does.

    "polls" and "read_only" replace an earlier "acts", which an MCP tool gets by default.
    """
    key = identity(function)
    if key not in marked:
        owner = function.__self__ if inspect.ismethod(function) else function
        try:
            weakref.finalize(owner, marked.pop, key, None)
        except TypeError:
            never_freed.append(owner)
    held = marked.setdefault(key, set())
    if marks & {"polls", "read_only"}:
        held.discard("acts")
    held |= marks


def functions_named(name: str) -> list[Function]:
    """Return the registered function of this name, or else the functions of this group."""
    group = groups.get(name, {})
    if name in registered and name not in group:
        return [registered[name]]
    if not group:
        raise InputError(
            f"No tool is registered as {name!r}. Call register_tool, or `import tools` for "
            f"the course's four. Registered now: {', '.join(registered | groups) or 'none'}."
        )
    return list(group.values())


def functions_of(entry: Any) -> list[Function]:
    """Return the functions that one entry of `tools=[...]` stands for."""
    if isinstance(entry, str):
        return functions_named(entry)
    if isinstance(entry, list | tuple):  # what mcp_tools returns
        return [function for part in entry for function in functions_of(part)]
    if isinstance(entry, Delegate):
        return [entry.as_tool()]
    if hasattr(type(entry), "invoke"):
        raise InputError(
            f"A {type(entry).__name__}, as from LangChain, is no plain function. Pass the function "
            "that it wraps (its .func), or write one with a docstring that calls its .invoke()."
        )
    if not callable(entry):
        raise InputError(f"{entry!r} is not a tool. A tool is a function, or a registered name.")
    return [entry]


# One tool


def ascii_name(name: str) -> str:
    """Return a name that providers allow: up to 64 ASCII letters, digits, _ and -."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if name.isascii() and len(name) <= 64:
        return plain
    return f"t{crc32(name.encode()):x}_{plain[:54]}"  # the checksum keeps 天気 apart from 時刻


def one_line(text: str) -> str:
    """Return the text with single spaces, and no line break."""
    return " ".join(text.split())


def split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Return a docstring without its `Args:` section, and each parameter's description."""
    docstring = docstring.expandtabs()
    section = ARGS_SECTION.search(docstring)
    if not section:
        return docstring, {}
    # This gives ["", "city", " The city's name.", "days", " How far to look ahead."].
    before, *parts = ENTRY.split(textwrap.dedent(section["entries"]))
    if before.strip():
        return docstring, {}  # the section has another form, so the model gets it as it is
    descriptions = dict(zip(parts[::2], map(one_line, parts[1::2]), strict=True))
    return docstring.replace(section[0], ""), descriptions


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

        marks: set[str] = set()
        sub_agent = getattr(function, "agent", None)
        for holder in (function, self.inner, inspect.unwrap(self.inner), sub_agent):
            marks.update(marked.get(identity(holder), ()))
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

    @cached_property
    def argument_names(self) -> list[str]:
        """The parameters' names, in order."""
        return list(self.parameters)

    @cached_property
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

    @cached_property
    def first_required(self) -> str:
        """The name of the parameter that gets a lone value."""
        return str((self.schema.get("required") or self.argument_names)[0])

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

    def validated(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments, each as the type that the function asks for, or raise BadCall."""
        given = {name: type(value) for name, value in arguments.items()}
        if self.takes_one_string and given == dict.fromkeys(self.parameters, str):
            return dict(arguments)  # the usual call, for which no validator need be built
        try:
            checked = self.checker.validate_python(arguments)
            values = {}
            for name, parameter in self.parameters.items():
                # Python itself fills in a plain default, but not a pydantic Field.
                is_field = isinstance(parameter.default, FieldInfo)
                if name in arguments or is_field or parameter.kind is parameter.POSITIONAL_ONLY:
                    value = checked[name]
                    if isinstance(value, str) and given.get(name) is float:  # 3.10 became "3.1"
                        raise self.mistake([([name], "write it in quotes")])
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


# An agent's tools


class ToolsByName(dict[str, Tool]):
    """An agent's tools. A name is found whatever its letter case, and with - for _."""

    def __init__(self, tools: Iterable[Any]) -> None:
        if isinstance(tools, str) or not isinstance(tools, Iterable):
            raise InputError("tools takes a list, such as tools=[calculate].")
        for function in functions_of(list(tools)):
            tool = getattr(function, "tool_class", Tool)(function)  # an MCP tool has its own
            if self.get(tool.name, tool).function != function:
                raise InputError(
                    f"Two tools are named {tool.name}. Rename one: database_tool, documents_tool "
                    'and ReActAgent take name="...", and a function takes the name of its def.'
                )
            self[tool.name] = tool

    def find(self, name: object) -> Tool | None:
        """Return the tool that a model means by this name, or None."""
        exact = self.get(str(name))
        if exact:
            return exact
        wanted = loosely(str(name))
        for tool in self.values():
            if wanted in (loosely(tool.name), loosely(tool.ascii_name)):
                return tool
        return None

    def __contains__(self, name: object) -> bool:
        return self.find(name) is not None

    @property
    def names(self) -> str:
        """The names, as the model is told them."""
        return ", ".join(self) or "none"


def loosely(name: str) -> str:
    """Return a name in the form in which Get-Time and get_time are equal."""
    return name.lower().replace("-", "_")
