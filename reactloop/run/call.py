"""A call of a tool, from the argument of an Action to its observation.

The tool runs within a time limit. Whatever it does, an observation comes back.
"""

import inspect
import json
import re
import sqlite3
import sysconfig
import traceback
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from reactloop.base import retry, settings, threads
from reactloop.base.errors import Cancelled
from reactloop.base.notes import note
from reactloop.base.text import json_or_text, shorten
from reactloop.dialects.arguments import STRING, parse_call
from reactloop.models.protocol import Model
from reactloop.run.answer import Answer, Step, as_data
from reactloop.run.tool import Tool

Arguments = dict[str, object]
NUMBER_WITH_COMMAS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")  # 14,187,176
KEYWORD = re.compile(r"(?:^|, ?)(\w++) ?[=:]")  # city=
QUOTE_AT_COMMA = re.compile(r"""["'],|, ?["']""")

NOT_ASKED = object()
MAX_YIELDED_CHARS = 100_000  # a generator may be endless
SAME_THREAD = (
    "If the tool uses an object that is bound to your thread, such as a sqlite3 connection, "
    "mark it with register_tool(f, same_thread=True)."
)


class Caller(NamedTuple):
    """The run whose tool is running, and the step that called that tool."""

    run: Any  # a Run. Its module imports this one
    step: Step


inherited_caller: ContextVar[Caller | None] = ContextVar("inherited_caller", default=None)


def current_caller() -> Caller | None:
    """Return who called the tool that is running, or None outside a tool.

    A thread or a task that a tool starts may live on, and serve other users later. So a caller
    counts only until its call has ended.
    """
    caller = inherited_caller.get()
    return caller if caller and caller.step.observation is None else None


def budget(model: Model | None = None) -> int:
    """Return the most characters of an observation. In a tool, `model` defaults to its run's."""
    caller = current_caller()
    model = model or (caller.run.model if caller else Model())
    return max(500, int(settings.number("REACT_OBSERVATION_CHARS", model.observation_chars)))


# The text agent's arguments. One in quotes, as in pay("1,200"), is always one value. Several are
# written as in Python, pay(1200, currency="EUR"), or as a JSON object.


def arguments_for(tool: Tool, text: str, written: str) -> Arguments | str:
    """Return an Action's arguments by name. Those in doubt stay a string, which Call refuses.

    `text` is the argument that was parsed. If tidy() has taken off its quotes or its keyword,
    `written` still has them.
    """
    if len(tool.argument_names) < 2:
        return only_argument(tool, text, written)
    if NUMBER_WITH_COMMAS.fullmatch(written) and len(tool.schema.get("required", [])) < 2:
        return one_value(tool, text)

    values, keywords = parse_call(written)
    if len(values) > 1 and ", " in written and NUMBER_WITH_COMMAS.search(STRING.sub("", written)):
        return written  # pay(1,200, "Ann") may have two values, or three
    if keywords or len(values) > 1:
        return by_name(tool, values, keywords)
    has_keyword = set(KEYWORD.findall(written)) & set(tool.argument_names)
    if not values and (has_keyword or (written == text and QUOTE_AT_COMMA.search(text))):
        return written  # these are several values, but not Python: city=New York, limit=2
    return one_value(tool, text)


def only_argument(tool: Tool, text: str, written: str) -> Arguments:
    """Return the argument of a tool with one parameter. `a=6, b=7` may be the text it takes."""
    is_bare = written == text or text.startswith("{")  # no quotes or keyword were taken off
    if not is_bare and not written.startswith("{"):
        return one_value(tool, text)
    values, keywords = parse_call(written)
    is_named = keywords.keys() & tool.argument_names
    if keywords and not is_named and written.startswith("{") and takes(tool, "object"):
        return {tool.first_required: keywords}
    has_text = any(isinstance(value, str) for value in values)
    are_several = has_text and len(values) + len(keywords) > 1
    if is_bare and (is_named or are_several):
        return by_name(tool, values, keywords)
    return one_value(tool, text)


def by_name(tool: Tool, values: list[object], keywords: Arguments) -> Arguments:
    """Give each value its parameter's name.

    A value that has no free parameter gets a name that the tool lacks, so the model is told of it.
    """
    names = tool.argument_names
    arguments = {}
    for index, value in enumerate(values):
        is_free = index < len(names) and names[index] not in keywords
        arguments[names[index] if is_free else f"argument {index + 1}"] = value
    return arguments | keywords


def one_value(tool: Tool, text: str) -> Arguments:
    """Return the text as the value of the tool's first required parameter."""
    if tool.takes_one_string:
        return {tool.argument_names[0]: text}
    if not text or not tool.argument_names:
        return {}
    return {tool.first_required: text if takes(tool, "string") else json_or_text(text)}


def takes(tool: Tool, kind: str) -> bool:
    """Return whether the first required parameter takes this type of JSON, such as "string"."""
    options = tool.options(tool.first_required) if tool.argument_names else []
    return any(kind in option.get("type", "string") for option in options)


# Running a call


class Call:
    """A tool with its checked arguments. BadCall is raised if they do not fit."""

    step: Step  # in a run, the step that makes it

    def __init__(self, tool: Tool, arguments: Any) -> None:
        if not isinstance(arguments, dict):
            raise tool.mistake([([], f"not a JSON object: {shorten(str(arguments), 200)}")])
        self.tool = tool
        self.values = tool.validated(arguments)
        # Equal calls have equal keys, in whatever order or spelling the model wrote them.
        chosen = [name for name in arguments if not tool.is_default(name, self.values)]
        given = {name: self.values[name] for name in chosen}
        self.key = json.dumps([tool.name, as_data(given)], sort_keys=True)
        self.verdict: object = NOT_ASKED  # what `approve` returned
        self.work: threads.Work | None = None
        self.may_work_later = False  # it timed out, or met a transient network error

    def start(self, seconds: float | None = None, inbox: threads.Inbox | None = None) -> None:
        """Start the tool in another thread, so that we can stop waiting if it hangs.

        A tool that is marked `same_thread` does not start here: `result` runs it.
        """
        self.seconds = seconds or settings.number("REACT_TOOL_TIMEOUT", 45)
        if not self.tool.same_thread:
            self.work = threads.delegate(self.outcome, self.seconds, inbox)

    def result(self) -> str:
        """Wait for the tool. Return its result as text, or a text that begins with "Error:"."""
        if self.work is None:
            return self.outcome()
        try:
            return str(threads.result_of(self.work))
        except Cancelled:
            threads.raise_if_cancelled()  # the whole run was cancelled, and not only this tool
        self.may_work_later = True
        note("timeout", f"{self.tool.name} was left behind after {self.seconds:g} s")
        advice = self.advice("It may have acted, or be still running, so it is not run again.")
        return f"Error: {self.tool.name} timed out after {self.seconds:g} seconds. {advice}"

    def result_so_far(self) -> str:
        """Return the tool's result if it has ended, without waiting."""
        if self.work and self.work.future.done() and not self.work.future.exception():
            return str(self.work.future.result())
        return "Error: the run ended during this call. It may still have acted."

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
        result = threads.in_caller_thread(function) if self.tool.same_thread else function()
        return as_text(threads.resolve(result))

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
        str(Path(__file__).parents[1]),
        "<frozen",
    )
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if not frame.filename.startswith(libraries)]
    frame = (own_frames or frames)[-1]
    return f"{frame.filename}, line {frame.lineno}"


def as_text(result: Any) -> str:
    """Return a tool's result as text: data as JSON, and a generator's items one to a line."""
    if inspect.isasyncgen(result):
        result = without_async(result)
    if isinstance(result, Iterator):
        result = lines_from(result)
    elif isinstance(result, dict | list | tuple) or hasattr(result, "model_dump"):
        result = json.dumps(as_data(answers_as_text(result)), ensure_ascii=False)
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
        lines.append(item.removesuffix("\n") if isinstance(item, str) else as_text(item))
        size += len(lines[-1]) + 1
        if size > MAX_YIELDED_CHARS or threads.is_cancelled():
            break
    return "\n".join(lines)


def without_async(items: AsyncIterator[Any]) -> Iterator[Any]:
    """Yield the items of an async generator to plain code."""
    with suppress(StopAsyncIteration):
        while True:
            yield threads.resolve(next_item(items))


async def next_item(items: AsyncIterator[Any]) -> Any:
    """Return an async generator's next item."""
    return await anext(items)
