"""Two stand-ins for a language model: a script of replies, and a user's own function."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import InputError, ModelError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.text import encodable, shorten
from reactloop.models.protocol import Model, OnText

ScriptedCall = dict[str, Any]  # {"tool_name": "calculate", "arguments": {"expression": "6 * 7"}}
ScriptedReply = str | ScriptedCall | list[ScriptedCall]


class ScriptedModel(Model):
    """A model that gives fixed replies in order, whatever it is asked.

    A reply is a string, a call written as a dict, or a list of such calls.
    `requests` keeps the messages of every request, so that a test can check them.
    """

    name = "scripted replies (not a language model)"

    def __init__(self, replies: Iterable[ScriptedReply] | ScriptedReply) -> None:
        is_one_reply = isinstance(replies, str | dict) or not isinstance(replies, Iterable)
        script: Iterable[object] = [replies] if is_one_reply else replies
        self.replies: Iterator[str] = map(reply_as_text, script)
        # A list is checked at once. A generator may be endless, so it is checked as it is read.
        if isinstance(script, list | tuple):
            self.replies = iter(list(self.replies))
        self.requests: list[list[Message]] = []

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Return the next reply of the script."""
        self.requests.append(list(messages))
        reply = next(self.replies, None)
        if reply is None:
            raise ModelError("The scripted model has no reply left. Give it a longer script.")
        return as_reply(reply)


def reply_as_text(reply: object) -> str:
    """Return a scripted reply as a model would write it. Both agents read a call in JSON."""
    if isinstance(reply, str):
        return reply
    calls = [whole_call(call) for call in (reply if isinstance(reply, list) else [reply])]
    if calls and all(calls):
        with suppress(TypeError, ValueError):  # an argument, such as a date, is not JSON
            return json.dumps(calls if len(calls) > 1 else calls[0], ensure_ascii=False)
    raise InputError(
        f"ScriptedModel cannot use the reply {shorten(repr(reply), 100)}. Each reply is a string, "
        'a call such as {"tool_name": "calculate", "arguments": {"expression": "6 * 7"}}, or a '
        "list of calls. Write arguments with strings, numbers, lists and dicts, and a typed answer "
        "as a string of JSON."
    )


def whole_call(value: object) -> ScriptedCall | None:
    """Return a call with both its fields, or None if the value is no call."""
    if not isinstance(value, dict) or value.keys() - {"tool_name", "arguments"}:
        return None
    name = value.get("tool_name")
    arguments = value.get("arguments", {})
    if name and isinstance(name, str) and isinstance(arguments, dict):
        return {"tool_name": name, "arguments": arguments}
    return None


class FunctionModel(Model):
    """A user's function from messages to a string, used as the model. It may be async."""

    def __init__(self, function: Callable[[list[Message]], object]) -> None:
        self.function = function
        self.name = f"the function {getattr(function, '__name__', type(function).__name__)}"

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        """Call the function on a copy of the messages. Any error becomes a ModelError."""
        try:
            result = threads.resolve(self.function([dict(message) for message in messages]))
        except ModelError:
            raise
        except Exception as error:
            from reactloop.models.hosted import faults

            cause = f"{type(error).__name__}: {error}"
            raise faults.explain(error, cause, self.name, "Check that function.") from error
        if result is not None and not isinstance(result, str):
            raise ModelError(f"{self.name} returned a {type(result).__name__}. Return a string.")
        return as_reply(result or "")


def as_reply(text: str) -> Reply:
    """Wrap a string in a Reply. A Reply is returned as it is, with its token counts."""
    if isinstance(text, Reply):
        return text
    return Reply(encodable(text))
