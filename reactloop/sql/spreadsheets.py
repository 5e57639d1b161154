"""CSV files and workbooks as a SQLite database of our own. The files are only read.

The copy has two more tables: one for each column's unit, and one for the reader's notes.
"""

import sqlite3
import sys
from contextlib import closing
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from reactloop.base.cached import SKIPPED_FILE_PREFIXES, cached_database, state_of
from reactloop.base.errors import InputError
from reactloop.base.files import is_disk_error
from reactloop.base.text import encodable, printable
from reactloop.sql.statement import quote_name
from reactloop.tables import Table, read_sheets
from reactloop.tables.cells import short_list

SUFFIXES_IN_FOLDER = (".csv", ".tsv", ".xlsx")  # there, a .txt file is more often a README
SUFFIXES = (*SUFFIXES_IN_FOLDER, ".txt")
COPY_VERSION = 5  # part of the copy's name: raise it when the same file would give another table
MAX_FILES = 500
# No file can have these names, so no user's table can.
UNITS = "reactloop/units"
NOTES = "reactloop/notes"


def as_database(source: Path) -> Path:
    """Return the path of the SQLite copy of a file or folder. It is made again after a change."""
    files, other_names = table_files(source)
    can_read_workbooks = bool(find_spec("openpyxl"))
    state = COPY_VERSION, [state_of(file) for file in files], other_names, can_read_workbooks
    copy = cached_database("tables", source, state, partial(fill, source, files, other_names))
    print_notes_once(copy)
    return copy


def table_files(source: Path) -> tuple[list[Path], list[str]]:
    """Return the files to read, and the names of whatever else the folder holds."""
    if not source.is_dir():
        return [source], []
    files, other_names = [], []
    for entry in sorted(source.iterdir()):
        if entry.name.startswith(SKIPPED_FILE_PREFIXES):
            continue
        if entry.suffix.lower() in SUFFIXES_IN_FOLDER and entry.is_file():
            files.append(entry)
        else:
            other_names.append(entry.name)
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"{source} holds {len(files)} CSV or .xlsx files. It must hold 1 to {MAX_FILES}."
        )
    return files, other_names


@cache
def print_notes_once(copy: Path) -> None:
    """Print all of the reader's notes on stderr, for whoever makes the tool."""
    with closing(sqlite3.connect(copy)) as db:
        for note in read_notes(db):
            print(printable(note), file=sys.stderr)


def fill(source: Path, files: list[Path], other_names: list[str], db: sqlite3.Connection) -> None:
    """Copy each table. A refused table does not keep the others from being read."""
    db.execute(f'CREATE TABLE "{UNITS}" (table_name, column_name, unit)')
    db.execute(f'CREATE TABLE "{NOTES}" (table_name, note)')
    refusals = []
    copied = 0
    for file in files:
        try:
            sheets = read_sheets(file)
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        for title, sheet in sheets.items():
            prefix = "" if file == source else f"{file.stem}_"
            db.execute("SAVEPOINT sheet")
            try:
                copy_table(db, file.stem if len(sheets) == 1 else prefix + title, Table(sheet))
                copied += 1
            except InputError as refusal:
                db.execute("ROLLBACK TO sheet")
                refusals.append(str(refusal))
    if not copied:
        raise InputError(refusals[0])
    if other_names:
        refusals.append(f"{short_list(other_names, 50)}.")
    add_notes(db, "", [f"Not read: {refusal}" for refusal in refusals])


def copy_table(db: sqlite3.Connection, name: str, table: Table) -> None:
    """Make the SQLite table `name`. The id of each row is its line in the file."""
    quoted = quote_name(name)
    names = [quote_name(column.name) for column in table.columns]
    definitions = [f"{quote_name(column.name)} {column.sql_type}" for column in table.columns]
    try:
        db.execute(f"CREATE TABLE {quoted} ({', '.join(definitions)})")
    except (sqlite3.Error, UnicodeError) as error:
        if is_disk_error(error):
            raise
        problem = f"{table.sheet.place} cannot become a table: {error}. Rename it."
        raise InputError(problem) from None

    insert = f"INSERT INTO {quoted} (_rowid_, {', '.join(names)}) VALUES (?{', ?' * len(names)})"
    db.executemany(insert, table.rows())
    units = [(name, column.name, column.unit) for column in table.columns]
    db.executemany(f'INSERT INTO "{UNITS}" VALUES (?, ?, ?)', units)
    add_notes(db, name, table.notes())


def add_notes(db: sqlite3.Connection, table: str, notes: list[str]) -> None:
    """Record notes on one table. With "" for its name, they go with every query."""
    rows = [(table, encodable(note)) for note in notes]
    db.executemany(f'INSERT INTO "{NOTES}" VALUES (?, ?)', rows)


def own_rows(db: sqlite3.Connection, table: str) -> list[tuple[str, ...]]:
    """Return the rows of UNITS or NOTES. A user's own SQLite file has neither table."""
    exists = db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchall()
    return db.execute(f'SELECT * FROM "{table}"').fetchall() if exists else []


def read_units(db: sqlite3.Connection) -> dict[tuple[str, str], str]:
    """Return what stood beside the numbers of each column, such as "kg", by table and column."""
    return {(table, column): unit for table, column, unit in own_rows(db, UNITS) if unit}


def read_notes(db: sqlite3.Connection, sql: str | None = None) -> list[str]:
    """Return the notes. With `sql`, leave out those on tables that the query does not name."""
    # In a query, a quote within a name is written twice.
    return [
        note
        for table, note in own_rows(db, NOTES)
        if sql is None or table.lower() in sql.lower().replace('""', '"')
    ]
