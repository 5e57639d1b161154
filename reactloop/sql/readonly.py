"""One read of a SQLite database. SQLite itself refuses everything else."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from reactloop.base import threads
from reactloop.base.errors import ToolError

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
TOKEN = re.compile(
    r"""--[^\n]*+|/\*.*?(?:\*/|\Z)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*+`|\[[^][]*+\]|\w++|\S""",
    re.DOTALL,
)
FOREIGN_COLLATION = re.compile(r"\bCOLLATE\W++(?!(?:BINARY|NOCASE|RTRIM)\b)", re.IGNORECASE)
TABLES_WITH_COLUMN = (
    "SELECT 1 FROM sqlite_master t, pragma_table_xinfo(t.name) c "
    "WHERE t.type = 'table' AND t.rootpage AND c.name = ? COLLATE NOCASE"
)


class BadQuery(ToolError):
    """The SQL is at fault, so other SQL may work."""


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    more: bool  # the query had more than were fetched


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise ToolError(f"there is no database file at {path}. Check the path.")
    try:
        with closing(
            sqlite3.connect(address(path.resolve()), uri=True, timeout=LOCK_SECONDS)
        ) as db:
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            prepare_tables(db)
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            db.set_authorizer(authorize)  # mode=ro alone lets ATTACH and VACUUM INTO make files
            yield db
    except sqlite3.Error as error:
        advice = (
            "Close the program that writes to it."
            if is_locked(error)
            else "Name a whole SQLite file."
        )
        raise ToolError(f"cannot read {path}: {error}. {advice}") from None


def address(path: PurePath) -> str:
    """SQLite refuses the host that a Windows share would put there."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def in_quotes(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def prepare_tables(db: sqlite3.Connection) -> None:
    listed = "SELECT tbl_name, sql FROM sqlite_master WHERE type IN ('table', 'index')"
    for name, sql in db.execute(listed).fetchall():
        table = in_quotes(name)
        with suppress(sqlite3.OperationalError):
            if re.match(r"(?i)CREATE\s+VIRTUAL", sql or ""):
                db.execute(f"SELECT 1 FROM {table} LIMIT 0")  # R*Tree compiles writes as it starts
            elif FOREIGN_COLLATION.search(sql or ""):
                # A stand-in collation would search that program's index and miss rows silently.
                found = db.execute("SELECT name FROM pragma_table_xinfo(?, 'main')", [name])
                columns = (f"{in_quotes(c)} COLLATE BINARY AS {in_quotes(c)}" for (c,) in found)
                rows = f"SELECT {', '.join(columns)} FROM main.{table} NOT INDEXED"
                db.execute(f"CREATE TEMP VIEW {table} AS {rows}")


def is_locked(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    allowed = (
        (action in READS and second not in ("load_extension", "fts3_tokenizer"))
        or (action == sqlite3.SQLITE_PRAGMA and first in READING_PRAGMAS)
        # json_each and FTS5 ask for this as they start; a real update of it still fails.
        or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def query(db: sqlite3.Connection, sql: str, max_rows: int = MAX_ROWS) -> Rows:
    tokens = [token for token in TOKEN.findall(sql) if not token.startswith(("--", "/*"))]
    if not tokens or tokens[0].lower() not in ("select", "with", "values"):
        raise BadQuery("the reply is no SELECT, and only a single SELECT may run")
    deadline = time.monotonic() + SECONDS
    db.set_progress_handler(lambda: time.monotonic() > deadline or threads.is_cancelled(), 1000)
    try:
        db.execute(f"EXPLAIN {with_strict_names(sql)}").close()  # compiled and authorized, not run
        with closing(db.execute(sql)) as cursor:
            rows = [tuple(map(kept, row)) for row in islice(cursor, max_rows + 1)]
            return Rows(
                [column[0] for column in cursor.description], rows[:max_rows], len(rows) > max_rows
            )
    except (sqlite3.Error, ValueError) as error:  # ValueError: a character that SQL cannot hold
        if is_locked(error):
            raise
        if (
            str(error) == "interrupted"
            and time.monotonic() <= deadline
            and not threads.is_cancelled()
        ):
            raise KeyboardInterrupt from None  # sqlite3 swallowed it in the progress handler
        explained = {
            "interrupted": f"the query was stopped at the time limit of {SECONDS} seconds",
            "not authorized": "not authorized, since the database is read-only",
        }
        name = str(error).removeprefix("no such column: ")
        if in_quotes(name) in tokens and not db.execute(TABLES_WITH_COLUMN, [name]).fetchall():
            explained[str(error)] = f"text needs 'single quotes', and there is {error}"
        raise BadQuery(explained.get(str(error), str(error))) from None
    finally:
        db.set_progress_handler(None, 0)


def kept(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    return (
        value[:KEPT_VALUE_CHARS] + "…"
        if isinstance(value, str) and len(value) > KEPT_VALUE_CHARS
        else value
    )


def with_strict_names(sql: str) -> str:
    """SQLite takes a misspelt "column" for a string. In `backticks` it is an error."""

    def strict(token: re.Match[str]) -> str:
        if token[0].startswith('"') and len(token[0]) > 1:
            return "`" + token[0][1:-1].replace('""', '"').replace("`", "``") + "`"
        return token[0]

    return TOKEN.sub(strict, sql)
