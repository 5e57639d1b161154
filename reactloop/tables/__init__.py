"""Reading tables as people save them, in CSV files and Excel workbooks. See `Table`.

A table gives its values, or a message that names the line. It is read in three steps:

1. layout.py finds the header, and sets aside titles, comments and footnotes.
2. columns.py decides whether each column holds numbers, dates or text, and converts its cells.
3. totals.py sets aside the rows of totals, which would double every sum.

The rows pass through these steps in chunks, so a large file takes little more than its text.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from reactloop.base.files import check_size, read_text
from reactloop.tables.cells import Sheet, as_typed, list_rows, separator_of, short_list
from reactloop.tables.columns import Value, choose_columns
from reactloop.tables.layout import Layout
from reactloop.tables.totals import Totals
from reactloop.tables.workbook import read_workbook


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Return a CSV file, or each sheet of a workbook, by its title. Or raise InputError."""
    check_size(path)
    if path.suffix.lower() == ".xlsx":
        return read_workbook(path)
    notes: list[str] = []
    text = as_typed(read_text(path, on_guess=notes.append))
    return {path.stem: Sheet(path.name, text, separator_of(text), notes=notes)}


def first_sheet(path: Path) -> Sheet:
    """Return a file's first table before the three steps, with all of its cells as text."""
    return next(iter(read_sheets(path).values()))


class Table:
    """One sheet's columns, its rows, and the notes on how it was read.

    Making it, or reading its rows, raises InputError if the sheet cannot be read safely.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.layout = Layout(sheet)
        self.columns = choose_columns(self.layout)
        self.totals = Totals(self.columns, sheet.place)

    def rows(self) -> Iterator[tuple[Value, ...]]:
        """Yield each row of data once, as its line and then its values.

        A row that only looked like a total comes last, so sort by the line for the file's order.
        """
        return self.totals.rows_of_data(self.layout.chunks())

    def notes(self) -> list[str]:
        """Return what was doubted or set aside. Read the rows first.

        The notes that can change a result come first, since there may not be room for all.
        """
        notes = []
        if self.totals.doubtful:
            rows = list_rows(self.totals.doubtful)
            notes.append(f"counted {rows} as data. If such a row is a total, sums are too high")

        set_aside = self.layout.set_aside | self.totals.set_aside
        names_by_note = defaultdict(list)  # columns of which the same is true share one note
        for column in self.columns:
            for note in column.all_notes(set_aside):
                names_by_note[note].append(column.name)
        notes += [f"column {short_list(names)}: {note}" for note, names in names_by_note.items()]

        notes += self.layout.notes
        if set_aside:
            notes.append(f"set aside {list_rows(set_aside)}")
        return [*self.sheet.notes, *(f"{self.sheet.place}: {note}." for note in notes)]
