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
    "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') "
    "AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'reactloop/*'"
)
LIST_COLUMNS = "SELECT name, type, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden != 1"
LIST_FOREIGN_KEYS = """SELECT "from", "table", "to" FROM pragma_foreign_key_list(?, 'main')"""
TOO_LARGE = (
    "the schema is too large for this model. Choose a model with a larger context, "
    "or copy the tables that matter into another file."
)


@dataclass(frozen=True)
class Schema:
    """The tables and views of a database."""

    text: str  # as CREATE TABLE statements, which is the form that models know best
    columns: dict[str, list[str]]  # the names of the columns, by table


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


def read(db: sqlite3.Connection, max_chars: int) -> Schema:
    """Return the schema, with sample values if they fit. Raise ToolError if nothing fits."""
    bare = describe(db, with_samples=False)
    if not bare.columns:
        raise ToolError("the database has no tables. Check that it is the right file.")
    if len(bare.text) > max_chars:
        raise ToolError(TOO_LARGE)
    full = describe(db, with_samples=True)
    return full if len(full.text) <= max_chars else bare


def describe(db: sqlite3.Connection, with_samples: bool) -> Schema:
    """Return the schema, however long it is. Units and samples are comments beside the columns."""
    units = spreadsheets.read_units(db)
    lines = []
    names = {}
    for table, kind in db.execute(LIST_TABLES).fetchall():
        try:
            columns = db.execute(LIST_COLUMNS, [table]).fetchall()
        except sqlite3.OperationalError:  # a view on a dropped table, or a missing module
            continue
        names[quoted_if_needed(table)] = [name for name, _, _ in columns]
        keys = [name for name, _, is_key in columns if is_key]
        references = foreign_keys(db, table)

        lines.append(f"CREATE TABLE {quoted_if_needed(table)} (")
        for name, declared, _ in columns:
            # Sizes such as VARCHAR(40) and NUMERIC(10,2) mean nothing to SQLite, and cost tokens.
            sql_type = "TEXT" if "CHAR" in declared.upper() else declared.partition("(")[0]
            line = f" {quoted_if_needed(name)} {sql_type}".rstrip()
            if keys == [name]:
                line += " PRIMARY KEY"
            line += references.get(name, "")
            comments = [f"in {units[table, name]}"] if (table, name) in units else []
            if with_samples and kind == "table":
                comments += sample_values(db, table, name)
            lines.append(f"{line}, -- {', '.join(comments)}" if comments else f"{line},")
        if len(keys) > 1:
            lines.append(f" PRIMARY KEY ({', '.join(map(quoted_if_needed, keys))})")
        lines.append(");")
    return Schema("\n".join(lines), names)


def foreign_keys(db: sqlite3.Connection, table: str) -> dict[str, str]:
    """Return a clause such as " REFERENCES customers(id)" for each column that needs one."""
    clauses = {}
    for name, other_table, other_column in db.execute(LIST_FOREIGN_KEYS, [table]):
        clauses[name] = f" REFERENCES {quoted_if_needed(other_table)}"
        if other_column:
            clauses[name] += f"({quoted_if_needed(other_column)})"
    return clauses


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
