"""What we know about a spreadsheet beyond its rows: each column's unit, and the reader's notes.

Both are kept in tables of our own, in the SQLite copy of the spreadsheet.
"""

import sqlite3

from reactloop.base.text import encodable

# No file can have these names, so no user's table can.
UNITS = "reactloop/units"
NOTES = "reactloop/notes"
TABLES = (UNITS, NOTES)


def create_tables(db: sqlite3.Connection) -> None:
    """Make our own tables in a new copy."""
    db.execute(f'CREATE TABLE "{UNITS}" (table_name, column_name, unit)')
    db.execute(f'CREATE TABLE "{NOTES}" (table_name, note)')


def is_copy(db: sqlite3.Connection) -> bool:
    """Return whether a database is our copy of a spreadsheet."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [UNITS]).fetchall())


def add_unit(db: sqlite3.Connection, table: str, column: str, unit: str) -> None:
    """Record what stood beside a column's numbers, such as "kg"."""
    db.execute(f'INSERT INTO "{UNITS}" VALUES (?, ?, ?)', [table, column, unit])


def add_notes(db: sqlite3.Connection, table: str | None, notes: list[str]) -> None:
    """Record what the reader doubted or set aside, in one table or (None) in none of them."""
    rows = [(table, encodable(note)) for note in notes]
    db.executemany(f'INSERT INTO "{NOTES}" VALUES (?, ?)', rows)


def read_units(db: sqlite3.Connection) -> dict[tuple[str, str], str]:
    """Return the units by table and column."""
    if not is_copy(db):
        return {}
    return {(table, column): unit for table, column, unit in db.execute(f'SELECT * FROM "{UNITS}"')}


def read_notes(db: sqlite3.Connection, sql: str | None = None) -> list[str]:
    """Return the notes. With `sql`, leave out those on tables that the query does not name."""
    if not is_copy(db):
        return []
    # In a query, a quote within a name is written twice.
    return [
        note
        for table, note in db.execute(f'SELECT * FROM "{NOTES}"')
        if sql is None or table is None or table.lower() in sql.lower().replace('""', '"')
    ]
