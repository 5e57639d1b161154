"""A database's tables as the model is shown them: with keys, and a few of their values."""

import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache

from reactloop.base.errors import ToolError
from reactloop.sql import readonly, spreadsheets
from reactloop.sql.statement import quote_name

MAX_CATEGORIES = 6  # a column with no more values than this shows them all
SAMPLES = 2  # any other column shows this many
SAMPLE_CHARS = 24
SAMPLED_ROWS = 1000
LIST_TABLES = (
    "SELECT name, type FROM sqlite_master "
    "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)
LIST_COLUMNS = "SELECT name, type, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden != 1"
LIST_FOREIGN_KEYS = """SELECT "from", "table", "to" FROM pragma_foreign_key_list(?, 'main')"""


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    name: str  # quoted, if SQL needs that
    sql_type: str
    is_key: bool
    references: str | None  # for a foreign key: "customers(id)"
    samples: list[str]
    unit: str  # what a spreadsheet's cells had beside their numbers


Tables = dict[str, list[Column]]


@cache
def quoted_if_needed(name: str) -> str:
    """Return a name without quotes where SQLite accepts that, since a model copies what it sees."""
    quoted = quote_name(name)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return quoted
    # A reserved word fails this query, or like current_date it means something else.
    with closing(sqlite3.connect(":memory:")) as db, suppress(sqlite3.Error):
        if db.execute(f"SELECT {name} FROM (SELECT 7 AS {quoted})").fetchone() == (7,):
            return name
    return quoted


def read(db: sqlite3.Connection, max_chars: int) -> Tables:
    """Return the columns of each table and view. Raise ToolError if they pass `max_chars`."""
    units = spreadsheets.read_units(db)
    tables: Tables = {}
    size = 0
    for table, kind in db.execute(LIST_TABLES).fetchall():
        if table in (spreadsheets.UNITS, spreadsheets.NOTES):
            continue
        with suppress(sqlite3.OperationalError):  # a view on a dropped table, or a missing module
            columns = read_columns(db, table, units, with_samples=kind == "table")
            tables[quoted_if_needed(table)] = columns
            size += len(describe({table: columns}, samples=False))
        if size > max_chars:
            raise too_large()
    if not tables:
        raise ToolError("the database has no tables. Check that it is the right file.")
    return tables


def too_large() -> ToolError:
    """Return the error for a schema that does not fit into the model's context."""
    return ToolError(
        "the schema is too large for this model. Choose a model with a larger context, "
        "or copy the tables that matter into another file."
    )


def read_columns(
    db: sqlite3.Connection, table: str, units: dict[tuple[str, str], str], with_samples: bool
) -> list[Column]:
    """Return the columns of one table."""
    references = {}
    for name, other_table, other_column in db.execute(LIST_FOREIGN_KEYS, [table]):
        references[name] = quoted_if_needed(other_table)
        if other_column:
            references[name] += f"({quoted_if_needed(other_column)})"
    return [
        Column(
            name=quoted_if_needed(name),
            sql_type=sql_type,
            is_key=bool(key_position),
            references=references.get(name),
            samples=sample_values(db, table, name) if with_samples else [],
            unit=units.get((table, name), ""),
        )
        for name, sql_type, key_position in db.execute(LIST_COLUMNS, [table]).fetchall()
    ]


def sample_values(db: sqlite3.Connection, table: str, column: str) -> list[str]:
    """Return a few of a column's texts. The model cannot guess 'shipped' from 'SHIPPED'."""
    sql = (
        f"SELECT DISTINCT value FROM (SELECT {quote_name(column)} AS value "
        f"FROM {quote_name(table)} LIMIT {SAMPLED_ROWS}) WHERE typeof(value) = 'text'"
    )
    try:
        found = readonly.query(db, sql, MAX_CATEGORIES)
    except readonly.BadQuery:
        return []
    samples = []
    shown = found.rows[:SAMPLES] if found.more else found.rows
    for (value,) in shown:
        text = " ".join(str(value).split())
        if len(text) > SAMPLE_CHARS:
            text = text[:SAMPLE_CHARS] + "…"
        samples.append("'" + text.replace("'", "''") + "'")
    return samples


def describe(tables: Tables, samples: bool = True) -> str:
    """Return the tables as CREATE TABLE statements, which is the form that models know best."""
    lines = []
    for table, columns in tables.items():
        keys = [column.name for column in columns if column.is_key]
        lines.append(f"CREATE TABLE {table} (")
        for column in columns:
            lines.append(describe_column(column, keys == [column.name], samples))
        if len(keys) > 1:
            lines.append(f" PRIMARY KEY ({', '.join(keys)})")
        lines.append(");")
    return "\n".join(lines)


def describe_column(column: Column, is_only_key: bool, with_samples: bool) -> str:
    """Return one line of a CREATE TABLE statement, with the unit and samples as its comment."""
    # Sizes such as VARCHAR(40) and NUMERIC(10,2) mean nothing to SQLite, and cost tokens.
    sql_type = "TEXT" if "CHAR" in column.sql_type.upper() else column.sql_type.partition("(")[0]
    line = f" {column.name} {sql_type}".rstrip()
    if is_only_key:
        line += " PRIMARY KEY"
    if column.references:
        line += f" REFERENCES {column.references}"
    comments = [f"in {column.unit}"] if column.unit else []
    if with_samples:
        comments += column.samples
    return f"{line}, -- {', '.join(comments)}" if comments else f"{line},"
