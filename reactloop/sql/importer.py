"""Copying one sheet into a SQLite table. The id of each row is its line in the file."""

import sqlite3

from reactloop.base.errors import InputError
from reactloop.base.files import is_disk_error
from reactloop.base.text import shorten
from reactloop.sql import metadata, table_notes, totals
from reactloop.sql.tokens import quote_name
from reactloop.tables.body import Body
from reactloop.tables.cells import Row, Sheet
from reactloop.tables.columns import choose_formats
from reactloop.tables.formats import ColumnFormat
from reactloop.tables.header import find_header

UNIT_CHARS = 24


def import_sheet(db: sqlite3.Connection, name: str, sheet: Sheet) -> None:
    """Make the table `name` of a sheet, and record its units and the notes for the user."""
    header = find_header(sheet)
    body = Body(sheet, header)
    formats = dict(zip(column_names(header.names), choose_formats(body), strict=True))
    table = quote_name(name)
    create_table(db, table, formats, sheet.place)
    candidates = insert_rows(db, table, body, formats)

    detector = totals.TotalsDetector(db, table, amount_columns(formats), sheet.place)
    total_lines, doubtful_lines = detector.find_totals(candidates)
    db.executemany(f"DELETE FROM {table} WHERE _rowid_ = ?", [(line,) for line in total_lines])
    set_aside = body.set_aside | {line: candidates[line] for line in total_lines}
    doubtful = {line: candidates[line] for line in doubtful_lines}
    subtotal_lines = detector.find_unlabelled_subtotals()
    doubtful |= {line: cells for line, cells in body.first_rows if line in subtotal_lines}

    units = dict(zip(formats, header.units, strict=False))
    for column, column_format in formats.items():
        unit = column_format.unit or shorten(units.get(column, "").strip("-()"), UNIT_CHARS)
        if unit and column_format.sql_type != "TEXT":
            metadata.add_unit(db, name, column, unit)

    # The notes that can change a result come first, since an observation may not have room for all.
    notes = table_notes.about_doubtful_totals(doubtful)
    notes += table_notes.about_columns(db, table, formats)
    notes += table_notes.about_layout(body, set_aside)
    metadata.add_notes(db, name, [*sheet.notes, *(f"{sheet.place}: {note}." for note in notes)])


def column_names(cells: list[str]) -> list[str]:
    """Return a name for each column. An empty or repeated name gets the column's number."""
    names = []
    taken = {"_rowid_"}
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column_{number}"
        while name.lower() in taken:
            name += f"_{number}"
        taken.add(name.lower())
        names.append(name)
    return names


def create_table(
    db: sqlite3.Connection, table: str, formats: dict[str, ColumnFormat], place: str
) -> None:
    """Make the empty table. Raise InputError if SQLite refuses its name."""
    columns = ", ".join(f"{quote_name(name)} {formats[name].sql_type}" for name in formats)
    try:
        db.execute(f"CREATE TABLE {table} ({columns})")
    except (sqlite3.Error, UnicodeError) as error:
        if is_disk_error(error):
            raise
        raise InputError(f"{place} cannot become a table: {error}. Rename it.") from None


def insert_rows(
    db: sqlite3.Connection, table: str, body: Body, formats: dict[str, ColumnFormat]
) -> dict[int, list[str]]:
    """Insert the rows. Return the first, the last, and those labelled as totals, by their lines."""
    names = ", ".join(quote_name(name) for name in formats)
    sql = f"INSERT INTO {table} (_rowid_, {names}) VALUES (?{', ?' * len(formats)})"
    candidates = dict(body.first_rows[:1])
    last_rows: list[Row] = []
    for chunk in body.chunks():
        lines, rows = zip(*chunk, strict=True)
        columns = list(zip(*rows, strict=True))
        values = [
            column_format.values(cells)
            for column_format, cells in zip(formats.values(), columns, strict=True)
        ]
        db.executemany(sql, zip(lines, *values, strict=True))
        if len(candidates) <= totals.MAX_TOTALS + 1:
            candidates |= totals.labelled_rows(chunk, columns)
        last_rows = chunk[-1:]
    return candidates | dict(last_rows)


def amount_columns(formats: dict[str, ColumnFormat]) -> list[str]:
    """Return the quoted names of the columns that a row of totals would add up."""
    names = [quote_name(name) for name in formats if formats[name].sql_type != "TEXT"]
    first_column = next(iter(formats.values()))
    if len(names) > 1 and first_column.sql_type == "INTEGER":
        return names[1:]  # the first holds ids or years
    return names
