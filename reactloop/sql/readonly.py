"""One read of a SQLite database. SQLite itself refuses everything else."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath

from reactloop.base import threads
from reactloop.base.errors import ToolError
from reactloop.sql import sums
from reactloop.sql.statement import parses, quote_name, tokens_in, with_strict_names

SECONDS = 5
LOCK_SECONDS = 2
MAX_ROWS = 200
MAX_VALUE_BYTES = 10_000_000
KEPT_VALUE_CHARS = 1000
READS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
READING_PRAGMAS = {"table_info", "table_xinfo", "foreign_key_list", "data_version"}
VIRTUAL_TABLES = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'"
TABLES_WITH_COLUMN = (
    "SELECT 1 FROM sqlite_master t, pragma_table_xinfo(t.name) c "
    "WHERE t.type = 'table' AND t.rootpage AND c.name = ? COLLATE NOCASE"
)

Value = str | int | float | None


class BadQuery(ToolError):
    """The SQL is at fault, so other SQL may work."""


@dataclass(frozen=True)
class Rows:
    """The result of a query."""

    columns: list[str]
    rows: list[tuple[Value, ...]]
    more: bool  # the query had more rows than were fetched


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database so that it can only be read. Its errors become a ToolError."""
    if not path.is_file():
        raise ToolError(f"there is no database file at {path}. Check the path.")
    try:
        db = sqlite3.connect(address(path.resolve()), uri=True, timeout=LOCK_SECONDS)
        with closing(db):
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            start_virtual_tables(db)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            db.set_authorizer(authorize)  # mode=ro alone lets ATTACH and VACUUM INTO make files
            yield db
    except sqlite3.Error as error:
        if is_locked(error):
            advice = "Close the program that writes to it."
        else:
            advice = "Name a whole SQLite file."
        raise ToolError(f"cannot read {path}: {error}. {advice}") from None


def address(path: PurePath) -> str:
    """Return the URI that opens a file read-only. SQLite wants no host in a Windows share's URI."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def start_virtual_tables(db: sqlite3.Connection) -> None:
    """Use each virtual table once. An R*Tree then compiles writes, which `authorize` would deny."""
    for (name,) in db.execute(VIRTUAL_TABLES).fetchall():
        with suppress(sqlite3.OperationalError):
            db.execute(f"SELECT 1 FROM {quote_name(name)} LIMIT 0")


def is_locked(error: Exception) -> bool:
    """Return whether SQLite failed because another program is writing to the file."""
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    """Tell SQLite whether one part of a statement is allowed. It asks before anything runs."""
    allowed = (
        (action in READS and second not in ("load_extension", "fts3_tokenizer"))
        or (action == sqlite3.SQLITE_PRAGMA and first in READING_PRAGMAS)
        # json_each and FTS5 ask for this as they start; a real update of it still fails.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def query(db: sqlite3.Connection, sql: str, max_rows: int = MAX_ROWS) -> Rows:
    """Run one SELECT within the time limit, and return its first rows. Or raise BadQuery."""
    first_word = next(tokens_in(sql), None)
    if not first_word or first_word[0].lower() not in ("select", "with", "values"):
        raise BadQuery("the reply is no SELECT, and only a single SELECT may run")
    deadline = time.monotonic() + SECONDS

    def should_stop() -> bool:
        return time.monotonic() > deadline or threads.is_cancelled()

    def parses_in_time(candidate: str) -> bool:
        if should_stop():
            raise sqlite3.OperationalError("interrupted")
        return parses(candidate)

    checker = sums.NumberCheck(db)
    db.set_progress_handler(should_stop, 1000)
    try:
        check_names(db, sql)
        checked_sql = sums.with_checks(sql, parses_in_time)
        check_names(db, checked_sql)  # a subquery's column "sum(x)" has another name now
        with closing(db.execute(checked_sql)) as cursor:
            columns = [sums.without_checks(column[0]) for column in cursor.description]
            rows = [tuple(map(short_value, row)) for row in islice(cursor, max_rows + 1)]
        return Rows(columns, rows[:max_rows], more=len(rows) > max_rows)
    except (sqlite3.Error, ValueError) as error:  # ValueError: a character that SQL cannot hold
        if is_locked(error):
            raise
        if str(error) == "interrupted" and not should_stop():
            raise KeyboardInterrupt from None  # sqlite3 swallowed it in the progress handler
        raise BadQuery(checker.error or explain(str(error), db, sql)) from None
    finally:
        db.set_progress_handler(None, 0)


def check_names(db: sqlite3.Connection, sql: str) -> None:
    """Have SQLite compile and authorize a query without running it. A misspelt name fails."""
    db.execute(f"EXPLAIN {with_strict_names(sql)}").close()


def explain(error: str, db: sqlite3.Connection, sql: str) -> str:
    """Return SQLite's error in words that help a model to correct its query."""
    if error == "interrupted":
        return f"the query was stopped at the time limit of {SECONDS} seconds"
    if error == "not authorized":
        return "not authorized, since the database is read-only"
    name = error.removeprefix("no such column: ")
    was_quoted = any(token[0] == quote_name(name) for token in tokens_in(sql))
    if was_quoted and not db.execute(TABLES_WITH_COLUMN, [name]).fetchall():
        return f"text needs 'single quotes', and there is {error}"
    return error


def short_value(value: Value | bytes) -> Value:
    """Return a value that takes little memory: long text is cut, and bytes are only counted."""
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, str) and len(value) > KEPT_VALUE_CHARS:
        return value[:KEPT_VALUE_CHARS] + "…"
    return value
