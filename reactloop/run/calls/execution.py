"""Running a tool within a time limit. Whatever the tool does, an observation comes back."""

import inspect
import json
import sqlite3
import sysconfig
import traceback
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from reactloop.base import retry, settings, threads
from reactloop.base.errors import Cancelled
from reactloop.base.notes import note
from reactloop.run.answer import Answer
from reactloop.run.calls.signature import Tool

MAX_YIELDED_CHARS = 100_000  # a generator may be endless
SAME_THREAD = (
    "If the tool uses an object that is bound to your thread, such as a sqlite3 connection, "
    "mark it with register_tool(f, same_thread=True)."
)


class Call:
    """A tool with its checked arguments. BadCall is raised if they do not fit."""

    def __init__(self, tool: Tool, arguments: dict[str, Any]) -> None:
        self.tool = tool
        self.values = tool.check(arguments)
        # Equal calls have equal keys, in whatever order or spelling the model wrote them.
        chosen = {}
        for name in arguments:
            if not tool.is_default(name, self.values):
                chosen[name] = self.values[name]
        self.key = json.dumps([tool.name, chosen], sort_keys=True, default=repr)
        self.was_judged = False  # whether `approve` has been asked
        self.verdict: object = None  # what it returned
        self.seconds = 0.0  # the time limit
        self.work: threads.Work | None = None
        self.may_work_later = False  # it timed out, or met a transient network error

    def start(self, seconds: float | None = None) -> None:
        """Start the tool in another thread, so that we can stop waiting if it hangs.

        A tool that is marked `same_thread` does not start here: `result` runs it.
        """
        self.seconds = seconds or settings.number("REACT_TOOL_TIMEOUT", 45)
        if not self.tool.same_thread:
            self.work = threads.start_in_worker(self.outcome, self.seconds)

    def result(self) -> str:
        """Wait for the tool. Return its result as text, or a text that begins with "Error:"."""
        if self.work is None:
            return self.outcome()
        try:
            return str(threads.result_of(self.work))
        except Cancelled:
            threads.raise_if_cancelled()  # the whole run was cancelled, and not only this tool
        self.may_work_later = True
        name = self.tool.name
        note("timeout", f"{name} was left behind after {self.seconds:g} s")
        advice = self.advice("It may have acted, or be still running, so it is not run again.")
        return f"Error: {name} timed out after {self.seconds:g} seconds. {advice}"

    def result_so_far(self) -> str | None:
        """Return the tool's result if it has ended, without waiting."""
        if self.work and self.work.future.done() and not self.work.future.exception():
            return str(self.work.future.result())
        return None

    def outcome(self) -> str:
        """Run the tool, and return its result or its error as text."""
        attempts = 3 if self.tool.read_only else 1  # any other tool could act twice
        try:
            return retry.retrying(self.attempt, self.tool.name, attempts=attempts)
        except (KeyboardInterrupt, Cancelled):
            raise
        except BaseException as error:  # SystemExit and CancelledError too
            threads.raise_if_cancelled()  # its time was up, and that has been reported
            self.may_work_later = retry.is_transient(error)
            return self.report(error)

    def attempt(self) -> str:
        """Call the tool's function once."""
        function = self.tool.bound(self.values)
        if self.tool.same_thread:
            return as_text(threads.in_caller_thread(function))
        return as_text(threads.resolve(function()))

    def report(self, error: BaseException) -> str:
        """Leave a note on an error for the student, and return the observation for the model."""
        name, kind = self.tool.name, type(error).__name__
        detail = f"{name} raised {kind} at {place_of(error)}"
        advice = self.advice("It may have acted before that, so it is not run again.")
        if isinstance(error, sqlite3.ProgrammingError | RuntimeError) and not self.tool.same_thread:
            detail += f". {SAME_THREAD}"  # sqlite3 and tkinter raise these in a wrong thread
            if isinstance(error, sqlite3.ProgrammingError):
                advice += f" For the programmer: {SAME_THREAD}"
        note("tool_error", detail)
        return f"Error: {name} failed with {kind}: {str(error).rstrip('.')}. {advice}"

    def advice(self, warning: str) -> str:
        """Return what the model is told after a failure: the warning, unless a repeat is safe."""
        if self.tool.read_only or self.tool.polls:
            return "Try another way."
        return warning


def place_of(error: BaseException) -> str:
    """Return the file and line of the student's own code from which an error came."""
    libraries = (
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("purelib"),
        str(Path(__file__).parents[2]),
        "<frozen",
    )
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if not frame.filename.startswith(libraries)]
    frame = own_frames[-1] if own_frames else frames[-1]
    return f"{frame.filename}, line {frame.lineno}"


def as_text(result: Any) -> str:
    """Return a tool's result as text: data as JSON, and a generator's items one to a line."""
    if inspect.isasyncgen(result):
        result = lines_from(without_async(result))
    elif isinstance(result, Iterator):
        result = lines_from(result)
    elif isinstance(result, dict | list | tuple) or hasattr(result, "model_dump"):
        data = to_jsonable_python(answers_as_text(result), bytes_mode="hex", fallback=str)
        result = json.dumps(data, ensure_ascii=False)
    if result is None or not str(result).strip():
        return "(no output)"
    return str(result)


def answers_as_text(data: Any) -> Any:
    """Replace each sub-agent's Answer in the data with its text. Its steps are not the result."""
    if isinstance(data, Answer):
        return data.text
    if isinstance(data, dict):
        return {key: answers_as_text(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [answers_as_text(item) for item in data]
    return data


def lines_from(items: Iterator[Any]) -> str:
    """Return a generator's items, one to a line, until there are enough or the time is up."""
    lines = []
    size = 0
    for item in items:
        lines.append(as_text(item))
        size += len(lines[-1])
        if size > MAX_YIELDED_CHARS or threads.is_cancelled():
            break
    return "\n".join(lines)


def without_async(items: AsyncIterator[Any]) -> Iterator[Any]:
    """Yield the items of an async generator to plain code."""

    async def next_item() -> Any:
        return await anext(items)

    while True:
        try:
            yield threads.resolve(next_item())
        except StopAsyncIteration:
            return
