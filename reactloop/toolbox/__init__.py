"""What the tools in tools.py stand on.

calculator/   the numbers and notation of calculate
web.py        the search engines, for search_web
wiki.py       Wikipedia's API, for fetch_wikipedia. wiki_html.py reads a page into an article.py
library/      the offline library, which those two fall back on
sandbox.py    the interpreter of execute_python

They share hits.py (how results are shown), passages.py (full-text search) and network.py.
"""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from reactloop.base.errors import InputError, ToolError
from reactloop.base.notes import note
from reactloop.base.settings import offline
from reactloop.toolbox import article, library, sandbox, web, wiki
from reactloop.toolbox.calculator import arithmetic, notation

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
