"""An agent's tools by name, and the registry that lets a string stand for a tool."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar, overload

from reactloop.base.errors import InputError
from reactloop.run.calls.signature import Function, SchemaTool, Tool, mark

F = TypeVar("F")
registered: dict[str, Function] = {}
groups: dict[str, dict[str, Function]] = {}


class Delegate(ABC):
    """An agent that another can be given as a tool."""

    @abstractmethod
    def as_tool(self) -> Function:
        """Return a function that asks this agent."""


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


class ToolsByName(dict[str, Tool]):
    """An agent's tools. A name is found whatever its letter case, and with - for _."""

    def __init__(self, tools: Iterable[Any]) -> None:
        if callable(tools) or isinstance(tools, str | Delegate):
            raise InputError("tools takes a list, such as tools=[calculate].")
        for function in functions_of(list(tools)):
            tool = SchemaTool(function) if hasattr(function, "input_schema") else Tool(function)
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
