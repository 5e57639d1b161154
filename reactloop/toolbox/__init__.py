"""What the tools in tools.py stand on.

web.py        the search engines, for search_web
wikipedia/    Wikipedia's API and HTML, for fetch_wikipedia
library/      the offline library, which both fall back on, and search_documents
calculator/   the numbers and notation of calculate
sandbox.py    the interpreter of execute_python
"""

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
    """Make a tool return "Error: ..." for a ToolError, a bad setting or a disk that fails."""

    @wraps(tool)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return tool(*args, **kwargs)
        except (ToolError, InputError) as failure:
            return f"Error: {failure}"
        except (OSError, sqlite3.Error) as failure:
            return f"Error: {failure}. Check the folder that REACT_HOME names, and its free space."

    return wrapper
