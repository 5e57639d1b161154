"""Choosing one type and one format for each column: dates, numbers or text."""

import re
from collections.abc import Iterable

from reactloop.tables import date_columns, number_columns
from reactloop.tables.body import Body
from reactloop.tables.formats import ColumnFormat
from reactloop.tables.profiles import ColumnProfile, profile_columns

LIKE_A_DATE = re.compile(r"\d([-/.])\d\d?\1\d\d|\d:\d\d")  # anywhere in a cell: 1/2/24 or 9:30


def choose_formats(body: Body) -> list[ColumnFormat]:
    """Return the format of each column.

    Where a column can be read in two ways, as 1.250 and 01/02/2024 can, other columns may decide.
    """
    columns = profile_columns(body)
    file_marks = certain_readings(
        number_columns.best_decimal_marks(column)
        for column in columns
        if column.is_mostly(column.numbers)
    )
    date_orders = {
        column.index: date_columns.date_order(column)
        for column in columns
        if date_columns.holds_dates(column)
    }
    file_orders = certain_readings(date_orders.values())

    formats = []
    for column in columns:
        if column.index in date_orders:
            orders = date_orders[column.index] or file_orders
            formats.append(date_columns.date_format(column, orders))
        elif holds_unreadable_dates(column):
            note = "kept as text. If these are dates, write them like 2024-03-14 09:00"
            formats.append(ColumnFormat(notes=(note,)))
        elif column.is_mostly(column.numbers):
            formats.append(number_columns.number_format(column, file_marks))
        elif has_many_numbers(column):
            formats.append(ColumnFormat(notes=("kept as text, though it has numbers",)))
        else:
            formats.append(ColumnFormat())
    return formats


def certain_readings(columns: Iterable[set[str]]) -> set[str]:
    """Return the readings of those columns that can be read in only one way."""
    return {reading for readings in columns if len(readings) == 1 for reading in readings}


def holds_unreadable_dates(column: ColumnProfile) -> bool:
    """Return whether most cells have something like a date or a time in them."""
    return column.is_mostly(
        shape for shape in set(column.shapes) - set(column.numbers) if LIKE_A_DATE.search(shape)
    )


def has_many_numbers(column: ColumnProfile) -> bool:
    """Return whether more than a quarter of a column's cells are numbers."""
    return column.count(column.numbers) > (column.shapes.total() + column.words.total()) / 4
