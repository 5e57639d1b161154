"""The agent that `chat` and `compare` use for a user's database."""

from pathlib import Path
from typing import Any

from reactloop.base.errors import InputError, ToolError
from reactloop.course.loading import load
from reactloop.sql import readonly
from reactloop.sql.database import database_tool, sqlite_file
from reactloop.sql.shop import sample_shop

ROUNDS = 8
TOOL_SECONDS = 900  # query_database calls the model up to four times, and it may be a slow one
JOB = "answer questions about the user's database with query_database."


def checked_database(database: str | None) -> Path:
    """Return the full path of the database, or of the sample shop, once it is known to open."""
    source = database or sample_shop()
    try:
        with readonly.connect(sqlite_file(source)):
            return Path(source).expanduser().resolve()
    except ToolError as failure:
        raise InputError(str(failure)) from None


def database_options(database: str | None, llm: str | None, with_web: bool) -> dict[str, Any]:
    """Return the options of a ReActAgent that answers from the database."""
    module = load("tools")
    tools = [database_tool(checked_database(database), llm), module.calculate]
    # A search could carry the user's data away, so beside real data it must be asked for.
    if with_web or not database:
        tools.append(module.search_web)
    return {
        "name": "chat",
        "desc": JOB,
        "tools": tools,
        "llm_model": llm,
        "max_react_rounds": ROUNDS,
        "timeout": TOOL_SECONDS,
        "is_discard_react_memory": False,  # from bare answers, a model learns to skip tools
    }
