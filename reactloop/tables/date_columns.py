"""The format of a column that holds mostly dates or times. Does the day or the month come first?"""

import re
from itertools import islice

from reactloop.tables import dates
from reactloop.tables.formats import ColumnFormat
from reactloop.tables.profiles import ColumnProfile

CHECKED_CELLS = 100
NUMERIC_DATE = re.compile(r"(?<![\d/-])\d\d?[-/]\d\d?[-/]\d\d")  # 01/02/2024
SHORT_YEAR = re.compile(r"\A(?:\d\d?[-/. ]\w+[-/. ]|[^\W\d]+-)\d\d(?![-\d])")  # 14-Mar-24, Mar-24
DURATION = re.compile(r"\d\d?:\d\d(?::\d\d)?")  # 7:30, which may also be a time of day


def holds_dates(column: ColumnProfile) -> bool:
    """Return whether most cells are real dates or times. Codes like 20-45-67 only look so."""
    if not column.is_mostly(shape for shape in column.shapes if dates.is_date_or_time(shape)):
        return False
    cells = (cell for _, cell in column.body.cells(column.index) if cell not in column.words)
    sample = list(islice(cells, CHECKED_CELLS))
    valid = [cell for cell in sample if dates.readings(cell)]
    return len(valid) > len(sample) / 2


def has_numeric_dates(column: ColumnProfile) -> bool:
    """Return whether some dates give the day and the month as numbers, in an unknown order."""
    return any(NUMERIC_DATE.search(shape) for shape in column.shapes)


def date_order(column: ColumnProfile) -> set[str]:
    """Return {"day"} or {"month"}, if a date such as 14/03/2024 shows which comes first."""
    if has_numeric_dates(column):
        for _, cell in column.body.cells(column.index):
            readings = dates.readings(cell)
            if len(readings) == 1:
                return set(readings)
    return set()


def date_format(column: ColumnProfile, orders: set[str]) -> ColumnFormat:
    """Return the format that makes a column ISO text. A cell that is not a date stays as it is.

    `orders` says what comes first, as far as the file shows: "day", "month", both or neither.
    """
    if all(dates.ISO.fullmatch(shape) or shape == "9999" for shape in column.shapes):
        return ColumnFormat(
            missing_marks=column.missing_marks, text_among="dates" if column.real_words else None
        )

    notes = []
    if has_numeric_dates(column):
        if not orders and column.body.sheet.separator == ";":
            orders = {"day"}  # as in the countries whose spreadsheets write semicolons
            notes.append("the day is taken to come before the month")
        if len(orders) != 1:
            refuse_ambiguous_dates(column)
    if any(SHORT_YEAR.search(shape) for shape in column.shapes):
        notes.append("years of two digits are read as 1969 to 2068")
    if all(DURATION.fullmatch(shape) for shape in column.shapes):
        notes.append("times such as 07:30 are text, and arithmetic on them would drop the minutes")

    def convert(cell: str) -> str:
        try:
            return dates.iso(cell, day_first="month" not in orders)
        except ValueError:
            if not dates.readings(cell):
                return cell
        # The file mixes both orders, so no date like 01/02/2024 can be trusted.
        line = next(line for line, other in column.body.cells(column.index) if other == cell)
        raise column.error(
            line, f"{cell!r} has its day and month in another order than other dates. Correct it."
        )

    return ColumnFormat(
        convert=convert, missing_marks=column.missing_marks, text_among="dates", notes=tuple(notes)
    )


def refuse_ambiguous_dates(column: ColumnProfile) -> None:
    """Raise InputError at the first date that can be two different days."""
    for line, cell in column.body.cells(column.index):
        if len(set(dates.readings(cell).values())) == 2:
            raise column.error(line, f"{cell!r} is ambiguous. Write the dates like 2024-03-14.")
