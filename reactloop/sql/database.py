"""query_database: a model writes SQL, SQLite runs it, and a second call judges the rows."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path

from reactloop.base import settings
from reactloop.base.errors import InputError, ModelError, ToolError
from reactloop.base.files import replacing, writing_to_home
from reactloop.base.notes import note, report_outage
from reactloop.base.text import shorten
from reactloop.models import LLM, load_model
from reactloop.run.call import budget, current_caller
from reactloop.run.recorder import Run
from reactloop.run.tool import mark
from reactloop.sql import readonly, spreadsheets
from reactloop.sql.results import format_notes, format_rows
from reactloop.sql.writer import ATTEMPTS, doubt_about, look_up

SHOWN_SQL = re.compile(r"(?:Observation: )?SQL: (.+)")
# A database server's address: postgres://host/shop, ann:secret@host or Server=host;Pwd=secret
ADDRESS = re.compile(r"\A\w[\w+:.-]+:[/\\]|:[^/\\]*@|(?:password|pwd) ?=", re.IGNORECASE)

SHOP = Path(__file__).with_name("shop.sql")  # its customers are made-up firms


def database_tool(
    path: str | PathLike[str],
    llm: LLM | None = None,
    *,
    name: str = "query_database",
    description: str | None = None,
) -> Callable[[str], str]:
    """Return a tool that answers questions from a SQLite file, a CSV or .xlsx file, or a folder.

    It cannot change them. With no `llm`, it uses the model of the agent that calls it.
    Read its SQL: the model that wrote a query also checks it, and can miss its own mistake.

    To give one agent several databases, give each tool a `name`, and a `description` that tells
    the model what the database holds. Raise InputError if the file cannot be read.
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise InputError(f'{name!r} cannot be a tool\'s name. Use one word, like "query_sales".')
    # A spreadsheet is loaded now, so that the tool's time limit does not count the loading.
    try:
        with readonly.connect(sqlite_file(path)) as db:
            db.execute("SELECT 1 FROM sqlite_master")
    except ToolError as failure:
        raise InputError(str(failure)) from None

    def query_database(question: str) -> str:
        """Answer a question from the database. Give the whole question in plain words, not SQL."""
        if not question.strip():
            return "Error: the question is empty. Ask one in plain words."
        try:
            return answer_from(sqlite_file(path), question, llm)
        except (ToolError, ModelError, InputError) as failure:
            report_outage(str(failure))  # the model's server or the file failed, and not the agent
            return f"Error: {failure}"

    query_database.__name__ = query_database.__qualname__ = name
    if description:
        query_database.__doc__ = description
    # An evaluation reads this, and does not resume after the data has changed.
    query_database.data_source = Path(path).expanduser().resolve()  # type: ignore[attr-defined]
    mark(query_database, {"read_only"})
    return query_database


def answer_from(database: Path, question: str, llm: LLM | None) -> str:
    """Return the observation for one question: the SQL, its rows, and any notes and doubt."""
    caller = current_caller()
    run = caller[0] if caller else None
    model = load_model(llm or (run.model if run else None))
    lookup = look_up(database, question, model, sql_before(question, run) if run else "")

    sql = lookup.attempts[-1]
    sql_line = f"SQL: {shorten(sql, budget() // 3)}"
    for text in lookup.notes:
        note("table", text)
    remarks = format_notes(lookup.notes, budget() // 2)
    if lookup.rows is None:
        error = (
            f"Error: no query worked in {ATTEMPTS} attempts: {lookup.error}. "
            "Nothing was changed: this tool can only read. Ask more simply, or tell the user so."
        )
        return "\n".join([error, sql_line, *remarks])

    doubt = doubt_about(question, sql, lookup.rows, model)
    if doubt:
        remarks.append(f"Doubt: {doubt}")
    room = budget() - len("\n".join([sql_line, *remarks])) - 1
    return "\n".join([sql_line, format_rows(lookup.rows, room), *remarks])


def sqlite_file(given: str | PathLike[str]) -> Path:
    """Return the SQLite file to query: the file that was given, or the copy of a spreadsheet."""
    path = Path(given).expanduser()
    if not path.exists() and ADDRESS.search(str(given)):
        # The message does not quote the address, since it may hold a password.
        raise ToolError(
            "a database's address cannot be opened. Name a SQLite file, a CSV file or a folder "
            "of CSV files."
        )
    if path.is_dir() or (path.is_file() and path.suffix.lower() in spreadsheets.SUFFIXES):
        return spreadsheets.as_database(path)
    return path


def sql_before(question: str, run: Run) -> str:
    """Return the conversation's last SQL, if the agent passed on the user's words unchanged.

    A small model passes on "And the least?" as it is, which means nothing without that SQL.
    """
    if question.strip() == run.question.strip():
        for source in reversed(run.earlier_sources):
            shown = SHOWN_SQL.match(source)
            if shown:
                return shown[1]
    return ""


def sample_shop() -> Path:
    """Return the path of the sample database, which is made at its first use."""
    path = settings.folder("samples") / "shop.db"
    if not path.exists():
        with writing_to_home(path), replacing(path) as draft, closing(sqlite3.connect(draft)) as db:
            db.executescript(SHOP.read_text(encoding="utf-8"))
    return path
