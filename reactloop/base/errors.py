"""The errors that a user can mend. Each is one line: the cause, then the cure."""

from collections.abc import Iterable
from importlib import metadata
from typing import Any


class InputError(ValueError):
    """A question, an option, a setting or a file cannot be used."""


class ToolError(Exception):
    """A tool cannot do what was asked. The message is written for the model."""


class ModelError(RuntimeError):
    """The model cannot be reached. `steps` holds what the run had done until then."""

    def __init__(self, message: str, steps: Iterable[Any] = ()) -> None:
        super().__init__(" ".join(message.split()))
        self.steps = list(steps)


class ContextOverflow(ModelError):
    """The conversation is longer than the model can read."""


class ToolsRefused(ModelError):
    """The server takes no native tools for this model."""


class Cancelled(BaseException):
    """Nobody waits for this work any more. Like Ctrl-C, it is no Exception: nothing mends it."""


def missing_extra(extra: str) -> str:
    """It names the extra's own packages, since a user of the wheel has no clone to install from."""
    projects = metadata.distributions(name="reactloop")
    needs = [need for project in projects for need in project.requires or []]
    marker = f"; extra == '{extra}'"
    packages = {f'"{need.removesuffix(marker)}"' for need in needs if need.endswith(marker)}
    wanted = " ".join(sorted(packages)) or f'-e ".[{extra}]"'  # a clone that was never installed
    return f'The "{extra}" extra is not installed. Run: pip install {wanted}'
