"""The errors that a user can fix. Each message is one line: the cause, then what to do."""

from collections.abc import Iterable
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
    """The work was cancelled, or its time is up. `except Exception` does not catch this."""


def missing_extra(extra: str) -> str:
    """Return the message for an optional part that is not installed.

    It names the extra's own packages, since a user of the wheel has no clone to install from.
    """
    from importlib import metadata  # slow to import, and rarely needed

    packages = set()
    advice = ""
    for project in metadata.distributions(name="reactloop"):
        for requirement in project.requires or []:
            package, _, marker = requirement.partition(";")
            if f"extra == '{extra}'" in marker:
                packages.add(f'"{package}"')
                if "python_version <" in marker:
                    advice = "It needs Python 3.14 or older (3.13 on an Intel Mac or macOS 13). "
    wanted = " ".join(sorted(packages)) or f'-e ".[{extra}]"'  # a clone that was never installed
    return f'The "{extra}" extra is not installed. {advice}Run: pip install {wanted}'
