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
    def as_tool(self) -> Function: ...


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

    read_only: it changes nothing, so it is retried after a passing network error. No other is.
    acts: it changes something, so the same call runs once in a run.
    polls: its result changes with time, so the same call may be repeated.
    same_thread: it runs in the thread that called the agent, and so with no time limit.
    """
    marks = {"read_only": read_only, "acts": acts, "polls": polls, "same_thread": same_thread}
    if function is None:  # @register_tool(acts=True)
        return partial(register_tool, group=group, **marks)
    if acts and (polls or read_only):
        raise InputError("A tool that acts runs once, so it cannot poll or be read_only. Keep one.")
    for one in functions_of(function):
        mark(one, {name for name, given in marks.items() if given})
        registered[name := Tool(one).name] = one
        if group:
            groups.setdefault(group, {})[name] = one
    return function


class ToolsByName(dict[str, Tool]):
    """An agent's tools. A name is found whatever its letter case, and with - for _."""

    def __init__(self, tools: Iterable[Any]) -> None:
        if callable(tools) or isinstance(tools, str | Delegate):
            raise InputError("tools takes a list, such as tools=[calculate].")
        for function in functions_of(list(tools)):
            tool = (SchemaTool if hasattr(function, "input_schema") else Tool)(function)
            if self.setdefault(tool.name, tool).function != tool.function:
                raise InputError(f"Two tools are named {tool.name}. Rename one.")

    def find(self, name: object) -> Tool | None:
        wanted = str(name).lower().replace("-", "_")
        alike = (
            tool
            for tool in self.values()
            if wanted in (n.lower().replace("-", "_") for n in (tool.name, tool.ascii_name))
        )
        return self.get(str(name)) or next(alike, None)

    def __contains__(self, name: object) -> bool:
        return self.find(name) is not None

    @property
    def names(self) -> str:
        return ", ".join(self) or "none"


def functions_of(entry: Any) -> list[Function]:
    if isinstance(entry, str):
        group = groups.get(entry, {})
        if entry in registered and entry not in group:
            return [registered[entry]]
        if not group:
            raise InputError(
                f"No tool is registered as {entry!r}. Call register_tool, or `import tools` for "
                f"the course's four. Registered now: {', '.join(registered | groups) or 'none'}."
            )
        return list(group.values())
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
