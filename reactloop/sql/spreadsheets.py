"""CSV files and workbooks as a SQLite database of our own. The files are only read."""

import sqlite3
import sys
import unicodedata
from contextlib import closing
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from reactloop.base.cached import cached_database
from reactloop.base.errors import InputError
from reactloop.base.files import check_size, read_text
from reactloop.base.text import encodable, printable
from reactloop.sql.importer import ADD_NOTE, listed, load
from reactloop.sql.readonly import in_quotes
from reactloop.sql.schema import NOTES
from reactloop.tables import workbook
from reactloop.tables.cells import Sheet, separator_of

SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt")  # in a folder, a .txt file is more often a README
LAYOUT = 2  # part of the copy's name: raise it when the same file would give another table
MAX_FILES = 500


def as_database(source: Path) -> Path:
    """The copy is made again when a file changes. What it left out is told once, on stderr."""
    entries = sorted(source.iterdir()) if source.is_dir() else [source]
    entries = [e for e in entries if e == source or not e.name.startswith((".", "~$"))]
    files = [
        e for e in entries if e == source or (e.suffix.lower() in SUFFIXES[:3] and e.is_file())
    ]
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(
            f"{source} holds {len(files)} CSV or .xlsx files. It takes 1 to {MAX_FILES}."
        )
    for file in files:
        check_size(file)
    unread = [entry.name for entry in entries if entry not in files]
    state = [(file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files]
    key = LAYOUT, state, unread, find_spec("openpyxl") is None
    copy = cached_database("tables", source, key, partial(fill, source, files, unread))
    tell(copy)
    return copy


@cache
def tell(copy: Path) -> None:
    with closing(sqlite3.connect(copy)) as db:
        for (note,) in db.execute(f"SELECT text FROM {in_quotes(NOTES)} WHERE sheet IS NULL"):
            print(printable(note), file=sys.stderr)


def fill(source: Path, files: list[Path], unread: list[str], db: sqlite3.Connection) -> None:
    """The table of notes holds each column's unit, and with no sheet, what the user is told."""
    db.execute(f"CREATE TABLE {in_quotes(NOTES)} (sheet, field, text)")
    notes = [f"{source}: not read: {listed(unread, 50)}."] if unread else []
    faults: list[InputError] = []
    for file in files:
        if file.suffix.lower() == ".xlsx":
            notes += load_workbook(db, file, file != source, faults)
            continue
        text = read_text(file, on_guess=notes.append)
        text = unicodedata.normalize("NFC", text)  # macOS parts accents from their letters
        notes += load(db, file.stem, Sheet(str(file), text, separator_of(text)))
    if db.execute("SELECT count(*) FROM sqlite_master").fetchone() == (1,):
        raise faults[0] if faults else InputError(f"{source} is empty. Choose another file.")
    notes += [f"Not read: {fault}" for fault in faults]
    db.executemany(ADD_NOTE, [(None, None, encodable(note)) for note in notes])


def load_workbook(
    db: sqlite3.Connection, file: Path, in_folder: bool, faults: list[InputError]
) -> list[str]:
    """A sheet that is no table, such as a cover, does not keep the others from being read."""
    notes, sheets = [], {}
    try:
        sheets = workbook.sheets(file)
    except InputError as fault:
        faults.append(fault)
    for title, sheet in sheets.items():
        name = file.stem if len(sheets) == 1 else f"{file.stem}_{title}" if in_folder else title
        db.execute("SAVEPOINT sheet")
        try:
            notes += load(db, name, sheet)
        except InputError as fault:
            db.execute("ROLLBACK TO sheet")
            faults.append(fault)
    return notes
