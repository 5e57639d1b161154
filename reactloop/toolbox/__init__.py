"""What the tools need in real life: notation, HTML, networks, a library and a sandbox."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from reactloop.base.errors import InputError, ToolError
from reactloop.base.notes import note
from reactloop.base.settings import offline
from reactloop.toolbox import library, sandbox, web
from reactloop.toolbox.calculator import arithmetic, notation
from reactloop.toolbox.wikipedia import article, wiki

# The names that tools.py imports. Students hold copies of that file, so these names stay.
__all__ = [
    "ToolError",
    "arithmetic",
    "article",
    "errors_as_text",
    "library",
    "notation",
    "note",
    "offline",
    "sandbox",
    "web",
    "wiki",
]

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
