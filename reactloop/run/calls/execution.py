"""Running a tool within a time limit. Whatever it does, an observation comes back."""

import inspect
import json
import re
import sqlite3
import sysconfig
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from reactloop.base import retry, settings, threads
from reactloop.base.errors import Cancelled
from reactloop.base.notes import note
from reactloop.run.calls.signature import Tool

MAX_YIELDED_CHARS = 100_000  # a generator may be endless
# The same in a tool's own words, as when it catches its errors and returns them.
NO_REPLY = re.compile(r"Error\b.{0,500}(?:timed? ?out|connect|\b50[0-4]\b|not answer)", re.I | re.S)
MAY_HAVE_ACTED = "It may have acted before that, so it is not run again."


class Call:
    """A tool with its checked arguments. BadCall is raised if they do not fit."""

    def __init__(self, tool: Tool, arguments: dict[str, Any]) -> None:
        self.tool, self.values = tool, tool.check(arguments)
        self.ready = tool.bound(self.values)
        self.work: threads.Work | None = None
        self.is_harmless = tool.read_only or tool.polls  # to make again
        self.is_in_doubt = False  # nobody knows whether it had its effect
        self.broke_off = False  # it raised an error that does not tell
        self.may_work_later = False  # it timed out, or met a transient network error
        told = {name: self.values[name] for name in arguments if not self.is_default(name)}
        self.key = json.dumps([tool.name, told], sort_keys=True, default=repr)  # however spelled

    def is_default(self, name: str) -> bool:
        default = getattr(self.tool.parameters.get(name), "default", inspect.Parameter.empty)
        if isinstance(default, FieldInfo):
            default = default.get_default(call_default_factory=True, validated_data=self.values)
        return repr(self.values[name]) == repr(default)

    def start(self, seconds: float | None = None) -> None:
        self.seconds = seconds or settings.number("REACT_TOOL_TIMEOUT", 45)
        self.is_in_doubt = not self.is_harmless  # until its result is in
        self.work = threads.start(self.away, self.seconds, steady=True)

    def result(self) -> str:
        assert self.work
        try:
            text = str(threads.result_of(self.work) or self.outcome(at_home=True))
            self.is_in_doubt &= self.broke_off or bool(NO_REPLY.match(text))
            return text
        except Cancelled:
            threads.raise_if_cancelled()  # it was not this tool's time that ran out
        self.may_work_later = True
        note("timeout", f"{self.tool.name} was left behind after {self.seconds:g} s")
        doubt = "It may have acted, or be still running, so it is not run again."
        advice = doubt if self.is_in_doubt else "Try another way."
        return f"Error: {self.tool.name} timed out after {self.seconds:g} seconds. {advice}"

    def result_so_far(self) -> str | None:
        future = self.work.future if self.work else None
        return future.result() if future and future.done() and not future.exception() else None

    def away(self) -> str | None:
        """In a thread of its own, which can be left behind. None if it must not run there."""
        return None if self.tool.same_thread or holds_foreign_sqlite(self.ready) else self.outcome()

    def outcome(self, at_home: bool = False) -> str:
        def attempt() -> str:
            return as_text(
                threads.in_caller_thread(self.ready) if at_home else threads.resolve(self.ready())
            )

        name = self.tool.name
        try:
            return retry.retrying(attempt, name, attempts=3 if self.tool.read_only else 1)
        except (KeyboardInterrupt, Cancelled):
            raise
        except BaseException as error:  # SystemExit and CancelledError too
            threads.raise_if_cancelled()  # its time was up, and that has been reported
            self.may_work_later = retry.is_transient(error)
            note("tool_error", f"{name} raised {for_the_student(error)}")
            said = f"{type(error).__name__}: {str(error).rstrip('.')}"
            self.broke_off = not is_plain(error) or bool(NO_REPLY.match(f"Error: {said}"))
            is_doubtful = self.is_in_doubt and (self.broke_off or self.tool.acts)
            advice = MAY_HAVE_ACTED if is_doubtful else "Try another way."
            return f"Error: {name} failed with {said}. {advice}"


def is_plain(error: BaseException) -> bool:
    """A server's refusal, or a mistake in Python such as a KeyError. Any other error, such as a
    timeout or a dropped connection, may have come after the tool's request was carried out."""
    if status := retry.status_of(error):
        return 400 <= status < 500 and status != 408
    is_built_in = type(error).__module__ == "builtins"
    is_outside = isinstance(error, OSError) and not error.filename
    cause = error.__context__
    return is_built_in and not is_outside and (cause is None or is_plain(cause))


def holds_foreign_sqlite(ready: Any) -> bool:
    """A connection made at the top of a script works only in that script's own thread."""
    held: list[Any] = []
    while isinstance(ready, partial):
        held, ready = [*held, *ready.args, *ready.keywords.values()], ready.func
    held += getattr(getattr(ready, "__self__", ready), "__dict__", {}).values()
    if inspect.isfunction(ready := inspect.unwrap(getattr(ready, "__func__", ready))):
        held += map(ready.__globals__.get, ready.__code__.co_names)
        held += [cell.cell_contents for cell in ready.__closure__ or () if cell != type(cell)()]
    for value in held:
        try:
            if isinstance(value, sqlite3.Connection | sqlite3.Cursor):
                (value.connection if isinstance(value, sqlite3.Cursor) else value).cursor()
        except sqlite3.ProgrammingError:
            return True
    return False


def for_the_student(error: BaseException) -> str:
    """Where in their own code it was raised. The model is not told: it can do nothing about it."""
    libraries = (*map(sysconfig.get_path, ("stdlib", "purelib")), str(Path(__file__).parents[2]))
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith((*libraries, "<frozen"))]
    place = "".join(f" at {frame.filename}, line {frame.lineno}" for frame in (own or frames)[-1:])
    if "same thread" in str(error):
        place += ". Connect with check_same_thread=False, or register_tool(f, same_thread=True)"
    return type(error).__name__ + place


def as_text(result: Any) -> str:
    if isinstance(result, Iterator) or inspect.isasyncgen(result):
        result = yielded(result)
    elif isinstance(result, dict | list | tuple) or hasattr(result, "model_dump"):
        data = to_jsonable_python(result, bytes_mode="hex", fallback=str)
        result = json.dumps(data, ensure_ascii=False)
    return "(no output)" if result is None or not str(result).strip() else str(result)


def yielded(items: Any) -> str:
    async def later() -> Any:
        return await anext(items, StopIteration)

    lines, size = [], 0
    is_sync = isinstance(items, Iterator)
    for item in items if is_sync else iter(lambda: threads.resolve(later()), StopIteration):
        lines.append(as_text(item))
        if (size := size + len(lines[-1])) > MAX_YIELDED_CHARS or threads.is_cancelled():
            break
    return "\n".join(lines)
