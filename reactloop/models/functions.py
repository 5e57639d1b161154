"""Models that are no language model of ours: a script of replies, or a user's function."""

from collections.abc import Callable, Iterable
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import ModelError
from reactloop.base.messages import Message, Reply, Schema
from reactloop.base.text import encodable
from reactloop.models.hosted import faults
from reactloop.models.protocol import Model, OnText


class ScriptedModel(Model):
    """Gives these replies in order, whatever it is asked. `requests` keeps what it was sent."""

    name = "scripted replies (not a language model)"

    def __init__(self, replies: Iterable[str]) -> None:
        self.replies = iter([replies] if isinstance(replies, str) else replies)
        self.requests: list[list[Message]] = []

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        self.requests.append(list(messages))
        reply = next(self.replies, None)
        if reply is None:
            raise ModelError("The scripted model has no reply left. Give it a longer script.")
        return as_reply(reply)


class FunctionModel(Model):
    def __init__(self, function: Callable[[list[Message]], Any]) -> None:
        self.function = function
        self.name = f"the function {getattr(function, '__name__', type(function).__name__)}"

    def __call__(
        self,
        messages: list[Message],
        schemas: list[Schema] | None = None,
        on_text: OnText | None = None,
    ) -> Reply:
        try:
            result = threads.resolve(self.function([dict(message) for message in messages]))
        except ModelError:
            raise
        except Exception as error:
            said = f"{type(error).__name__}: {error}"
            raise faults.explain(error, said, self.name, "Check that function.") from error
        if result is not None and not isinstance(result, str):
            raise ModelError(f"{self.name} returned a {type(result).__name__}. Return a string.")
        return as_reply(result or "")


def as_reply(text: str) -> Reply:
    return text if isinstance(text, Reply) else Reply(encodable(text))
