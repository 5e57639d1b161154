"""The models: each is a function from a list of messages to a reply.

    choosing.py    which model a name, or the settings, stand for
    hosted/        a model behind an HTTP API
    local/         the embedded model
    functions.py   scripted replies, and a user's own function

Each is imported only when it is needed, because a provider's SDK is slow to import.
"""

from collections.abc import Callable
from typing import Any

from reactloop.base.errors import InputError
from reactloop.models.protocol import Model

LLM = str | Callable[..., Any] | None


def load_model(name: LLM = None, temperature: float = 0) -> Model:
    """Return a model: a function from a list of {"role", "content"} messages to a string.

    `name` is "local", "PROVIDER:MODEL" or a function. With no name, the settings choose.
    """
    if isinstance(name, Model):
        return name
    if callable(name):
        from reactloop.models.functions import FunctionModel

        return FunctionModel(name)
    if isinstance(name, str | None):
        from reactloop.models.choosing import model_named

        return model_named(name or "", temperature)
    raise InputError("A model is a name or a function. For a list of replies, use ScriptedModel.")
