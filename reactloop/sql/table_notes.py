"""The sentences that tell the user what was doubted or set aside when a sheet was read."""

import sqlite3
from collections import defaultdict

from reactloop.base.text import shorten
from reactloop.sql.tokens import quote_name
from reactloop.tables.body import Body
from reactloop.tables.formats import ColumnFormat
from reactloop.tables.header import kind_of

NAMED_CELLS = 3
# For each kind of column, the SQL that finds the cells which stayed as they were written
IS_LEFTOVER_TEXT = {
    "numbers": "typeof({0}) = 'text'",
    "dates": (
        "NOT ({0} GLOB '[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*' "
        "OR {0} GLOB '[0-9][0-9][0-9][0-9]-[01][0-9]' OR {0} GLOB '[0-9][0-9]:[0-9][0-9]*')"
    ),
}
EFFECT_OF_TEXT = {
    "numbers": "Text ranks above every number in max, > and ORDER BY, unless typeof() excludes it",
    "dates": "Such a cell is not sorted or compared as a date",
}


def about_doubtful_totals(rows: dict[int, list[str]]) -> list[str]:
    """Return the note on rows that look like totals but were kept."""
    if not rows:
        return []
    return [f"counted {list_rows(rows)} as data. If such a row is a total, sums are too high"]


def about_layout(body: Body, set_aside: dict[int, list[str]]) -> list[str]:
    """Return the notes on an unusual header, and on the rows that are not in the table."""
    header = body.header
    notes = []
    if len(header.lines) > 1:
        notes.append(f"lines {header.lines[0]} and {header.lines[1]} together name the columns")
    elif any(kind_of(name) == "number" for name in header.names):
        notes.append(f"line {header.lines[0]} is taken as the header, though it holds numbers")
    if body.first_rows and header.value_columns:
        line, cells = body.first_rows[0]
        if all(kind_of(cell) == "word" for cell in cells):
            notes.append(
                f"line {line} has only words, and is counted as data. If it is the real header, "
                "delete the lines above it"
            )
    if set_aside:
        notes.append(f"set aside {list_rows(set_aside)}")
    return notes


def about_columns(
    db: sqlite3.Connection, table: str, formats: dict[str, ColumnFormat]
) -> list[str]:
    """Return the notes on the columns. Columns of which the same is true share one note."""
    columns_by_note = defaultdict(list)
    for column, column_format in formats.items():
        notes = list(column_format.notes)
        if column_format.text_among:
            notes += about_leftover_text(db, table, column, column_format.text_among)
        marks = [repr(shorten(mark, 30)) for mark in sorted(column_format.missing_marks) if mark]
        if marks:
            notes.append(f"NULL stands for {short_list(marks)}")
        for note in notes:
            columns_by_note[note].append(column)
    return [f"column {short_list(columns)}: {note}" for note, columns in columns_by_note.items()]


def about_leftover_text(db: sqlite3.Connection, table: str, column: str, kind: str) -> list[str]:
    """Return the note on the text that stands among a column's "numbers" or "dates"."""
    name = quote_name(column)
    found = db.execute(
        f"SELECT min(_rowid_), {name} FROM {table} WHERE {IS_LEFTOVER_TEXT[kind].format(name)} "
        f"GROUP BY {name} ORDER BY 1 LIMIT {NAMED_CELLS + 1}"
    ).fetchall()
    if not found:
        return []
    cells = ", ".join(f"{shorten(text, 30)!r} (line {line})" for line, text in found[:NAMED_CELLS])
    if len(found) > NAMED_CELLS:
        cells += " and more"
    return [f"has text among its {kind}: {cells}. {EFFECT_OF_TEXT[kind]}"]


def list_rows(rows: dict[int, list[str]]) -> str:
    """Return the rows as "line 5 (Total 159), line 6 (Source: ONS)"."""
    return short_list([f"line {n} ({shorten(' '.join(rows[n]), 40)})" for n in sorted(rows)])


def short_list(items: list[str], limit: int = 12) -> str:
    """Join items with commas. A long list keeps both ends, where the titles and totals are."""
    if len(items) > limit:
        half = limit // 2
        items = [*items[:half], f"{len(items) - limit:,} more", *items[-half:]]
    return ", ".join(items)
