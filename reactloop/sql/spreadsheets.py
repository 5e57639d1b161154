"""CSV files and workbooks as a SQLite database of our own. The files are only read."""

import sqlite3
import sys
from contextlib import closing
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from reactloop.base.cached import SKIPPED_FILE_PREFIXES, cached_database
from reactloop.base.errors import InputError
from reactloop.base.files import check_size, read_text
from reactloop.base.text import printable
from reactloop.sql import metadata
from reactloop.sql.importer import import_sheet
from reactloop.sql.table_notes import short_list
from reactloop.tables.cells import Sheet, as_typed, separator_of
from reactloop.tables.workbook import read_workbook

SUFFIXES_IN_FOLDER = (".csv", ".tsv", ".xlsx")  # there, a .txt file is more often a README
SUFFIXES = (*SUFFIXES_IN_FOLDER, ".txt")
COPY_VERSION = 3  # part of the copy's name: raise it when the same file would give another table
MAX_FILES = 500


def as_database(source: Path) -> Path:
    """Return the path of the SQLite copy of a file or folder. It is made again after a change."""
    files, other_names = table_files(source)
    for file in files:
        check_size(file)
    versions = [(file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files]
    reads_workbooks = find_spec("openpyxl") is not None
    state = COPY_VERSION, versions, other_names, reads_workbooks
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
        for note in metadata.read_notes(db):
            print(printable(note), file=sys.stderr)


def fill(source: Path, files: list[Path], other_names: list[str], db: sqlite3.Connection) -> None:
    """Make a table of each sheet. A refused sheet does not keep the others from being read."""
    metadata.create_tables(db)
    refusals: list[InputError] = []
    imported = 0
    for file in files:
        for name, sheet in sheets_in(file, in_folder=file != source).items():
            if isinstance(sheet, InputError):
                refusals.append(sheet)
                continue
            db.execute("SAVEPOINT sheet")
            try:
                import_sheet(db, name, sheet)
                imported += 1
            except InputError as refusal:
                db.execute("ROLLBACK TO sheet")
                refusals.append(InputError(str(refusal)))  # its traceback would keep the text
    if not imported:
        raise refusals[0] if refusals else InputError(f"{source} is empty. Choose another file.")

    notes = [f"Not read: {refusal}" for refusal in refusals]
    if other_names:
        notes.append(f"Not read: {short_list(other_names, 50)}.")
    metadata.add_notes(db, None, notes)


def sheets_in(file: Path, in_folder: bool) -> dict[str, Sheet | InputError]:
    """Return each sheet of a file, or the reason why it is refused, by its table's name."""
    try:
        if file.suffix.lower() != ".xlsx":
            return {file.stem: read_csv(file)}
        sheets = read_workbook(file)
    except InputError as refusal:
        return {file.stem: refusal}
    if len(sheets) == 1:
        return {file.stem: next(iter(sheets.values()))}
    if in_folder:
        return {f"{file.stem}_{title}": sheet for title, sheet in sheets.items()}
    return sheets


def read_csv(file: Path) -> Sheet:
    """Return a CSV file as a sheet."""
    notes: list[str] = []
    text = as_typed(read_text(file, on_guess=notes.append))
    return Sheet(file.name, text, separator_of(text), notes=tuple(notes))
