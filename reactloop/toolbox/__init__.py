"""What the tools need in real life: notation, HTML, networks, a library and a sandbox."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from reactloop.base.errors import InputError
from reactloop.base.errors import ToolError as ToolError
from reactloop.base.notes import note as note
from reactloop.base.settings import offline as offline

P = ParamSpec("P")


def errors_as_text(tool: Callable[P, str]) -> Callable[P, str]:
    """A ToolError, a bad setting or a full disk becomes the tool's result: "Error: ..."."""

    @wraps(tool)
    def guarded(*arguments: P.args, **named: P.kwargs) -> str:
        try:
            return tool(*arguments, **named)
        except (ToolError, InputError) as failure:
            return f"Error: {failure}"
        except (OSError, sqlite3.Error) as failure:
            return f"Error: {failure}. Check the folder that REACT_HOME names, and its free space."

    return guarded
