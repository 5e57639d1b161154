"""Reading tables as people save them, in CSV files and Excel workbooks. Call `read_tables`.

A table gives its values, or a message that names the line. It is read in three steps:

1. layout.py finds the header, and sets aside titles, comments and footnotes.
2. columns.py decides whether each column holds numbers, dates or text, and converts its cells.
3. totals.py sets aside the rows of totals, which would double every sum.

The rows pass through these steps in chunks, so a large file takes little more than its text.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reactloop.base.files import read_text
from reactloop.tables.cells import Sheet, as_typed, list_rows, separator_of, short_list
from reactloop.tables.columns import Column, Value, choose_columns
from reactloop.tables.layout import Layout
from reactloop.tables.totals import Totals
from reactloop.tables.workbook import read_workbook


def read_tables(path: Path) -> dict[str, "Table"]:
    """Return the table of a CSV file, or of each sheet of a workbook, by its title.

    Raise InputError if the file cannot be opened. A table that cannot be read safely raises
    InputError only when it is used, so that the other sheets can still be read.
    """
    if path.suffix.lower() == ".xlsx":
        return {title: Table(sheet) for title, sheet in read_workbook(path).items()}
    notes: list[str] = []
    text = as_typed(read_text(path, on_guess=notes.append))
    return {path.stem: Table(Sheet(path.name, text, separator_of(text), notes=tuple(notes)))}


def first_sheet(path: Path) -> Sheet:
    """Return a file's first table before the three steps, with all of its cells as text."""
    return next(iter(read_tables(path).values())).sheet


@dataclass
class Table:
    """One table: its columns, its rows, and the notes on how it was read."""

    sheet: Sheet

    @cached_property
    def layout(self) -> Layout:
        """Where the header and the data stand."""
        return Layout(self.sheet)

    @cached_property
    def columns(self) -> list[Column]:
        """The name, type and unit of each column."""
        return choose_columns(self.layout)

    @cached_property
    def totals(self) -> Totals:
        """What is known about the rows of totals."""
        return Totals(self.columns, self.sheet.place)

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
