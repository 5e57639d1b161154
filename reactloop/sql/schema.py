"""A database's tables as the model is shown them: with keys, and a few of their values."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from reactloop.base.errors import ToolError
from reactloop.sql import readonly

FEW = 6  # a column with no more values than this shows them all: they are its categories
SAMPLES = 2
SAMPLE_CHARS = 24
SAMPLED_ROWS = 1000
NOTES = "reactloop/notes"  # our own table in the copy of a spreadsheet; no file can have this name


@dataclass(frozen=True)
class Column:
    name: str  # quoted, if SQL needs that
    kind: str
    is_key: bool
    references: tuple[str, str] | None
    samples: list[str]
    unit: str  # what a spreadsheet's cells had beside their numbers


Tables = dict[str, list[Column]]


@cache
def quoted(name: str) -> str:
    """Bare where SQLite accepts that, since a model copies what it sees."""
    db = sqlite3.connect(":memory:")
    in_quotes = readonly.in_quotes(name)
    try:
        plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)
        return (
            name
            if plain
            and db.execute(f"SELECT {name} FROM (SELECT 7 AS {in_quotes})").fetchone() == (7,)
            else in_quotes
        )
    except sqlite3.Error:  # a reserved word
        return in_quotes
    finally:
        db.close()


def read(db: sqlite3.Connection, max_chars: int) -> Tables:
    listed = (
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', "
        "'view') AND name NOT GLOB 'sqlite_*'"
    )
    kinds = dict(db.execute(listed))
    notes = db.execute(f"SELECT * FROM {quoted(NOTES)}") if kinds.pop(NOTES, None) else []
    units = {(table, column): text for table, column, text in notes}
    tables: Tables = {}
    size = 0
    for table, kind in kinds.items():
        with suppress(sqlite3.OperationalError):  # a view on a dropped table, or a missing module
            columns = tables[quoted(table)] = read_columns(db, table, kind == "table", units)
            size += len(describe({table: columns}, samples=False))
        if size > max_chars:
            raise too_large()
    if not tables:
        raise ToolError("the database has no tables. Check that it is the right file.")
    return tables


def too_large() -> ToolError:
    return ToolError(
        "the schema is too large for this model. Choose a model with a larger context, "
        "or copy the tables that matter into another file."
    )


def read_columns(
    db: sqlite3.Connection, table: str, sampled: bool, units: dict[tuple[str, str], str]
) -> list[Column]:
    keys = db.execute(
        'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?, ?)', [table, "main"]
    )
    references = {name: (quoted(other), quoted(to) if to else "") for name, other, to in keys}
    listed = db.execute(
        "SELECT name, type, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden != 1", [table]
    )
    return [
        Column(
            quoted(name),
            kind,
            bool(key),
            references.get(name),
            samples(db, table, name) if sampled else [],
            units.get((table, name), ""),
        )
        for name, kind, key in listed.fetchall()
    ]


def samples(db: sqlite3.Connection, table: str, column: str) -> list[str]:
    """Only text: the model cannot guess whether a status is 'shipped' or 'SHIPPED'."""
    sql = (
        f"SELECT DISTINCT value FROM (SELECT {quoted(column)} AS value FROM {quoted(table)} "
        f"LIMIT {SAMPLED_ROWS}) WHERE typeof(value) = 'text'"
    )
    try:
        found = readonly.query(db, sql, FEW)
    except readonly.BadQuery:
        return []
    values = [" ".join(value.split()) for (value,) in found.rows[: SAMPLES if found.more else FEW]]
    cut = (value if len(value) <= SAMPLE_CHARS else value[:SAMPLE_CHARS] + "…" for value in values)
    return ["'" + value.replace("'", "''") + "'" for value in cut]


def describe(tables: Tables, samples: bool = True) -> str:
    lines = []
    for table, columns in tables.items():
        lines.append(f"CREATE TABLE {table} (")
        single_key = sum(column.is_key for column in columns) == 1
        for column in columns:
            kind = "TEXT" if "CHAR" in column.kind.upper() else column.kind.partition("(")[0]
            line = f" {column.name} {kind}".rstrip() + (
                " PRIMARY KEY" if column.is_key and single_key else ""
            )
            if column.references:
                line += " REFERENCES {}({})".format(*column.references).removesuffix("()")
            shown = ", ".join(column.samples if samples else [])
            comment = f"in {column.unit}" if column.unit else shown
            lines.append(f"{line}, -- {comment}" if comment else f"{line},")
        if not single_key and (keys := [column.name for column in columns if column.is_key]):
            lines.append(f" PRIMARY KEY ({', '.join(keys)})")
        lines.append(");")
    return "\n".join(lines)
