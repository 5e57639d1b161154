"""Reading tables as people save them, in CSV files and Excel workbooks.

The steps, in order: cells.py (or workbook.py) gives the rows, header.py finds the header, body.py
keeps the rows of data, profiles.py counts what each column holds, and columns.py chooses its type.
"""

from pathlib import Path

from reactloop.base.errors import InputError
from reactloop.base.files import read_text
from reactloop.tables.cells import Sheet, as_typed, separator_of
from reactloop.tables.workbook import read_workbook


def first_sheet(path: Path) -> Sheet:
    """Return a CSV file, or the first sheet of a workbook, with its cells as text."""
    if path.suffix.lower() != ".xlsx":
        notes: list[str] = []
        text = as_typed(read_text(path, on_guess=notes.append))
        return Sheet(path.name, text, separator_of(text), notes=tuple(notes))
    sheet = next(iter(read_workbook(path).values()), Sheet(path.name, "", ","))
    if isinstance(sheet, InputError):
        raise sheet
    return sheet
