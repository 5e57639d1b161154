"""The format of a column that holds mostly numbers: its decimal mark, its unit and its type."""

import re
from collections import Counter
from collections.abc import Callable

from reactloop.base.text import shorten
from reactloop.tables import amounts
from reactloop.tables.amounts import Amount
from reactloop.tables.cells import LETTER
from reactloop.tables.formats import ColumnFormat
from reactloop.tables.profiles import ColumnProfile, shape_of

# A leading zero, a plus before a telephone number, or more digits than SQLite can hold
IDENTIFIER = re.compile(r"0\d[\d ]*|\+(?:\d ?){8,}|\d{19,}")
SIGN_OR_DECIMALS = re.compile(r"\A[-−]|[.,]|\A\+\d{1,7}\Z")
CODE = re.compile(r"[\d/. -]*[A-Z][A-Z\d/. -]*|\d+[a-z]|[\d()+ -]{8,}")  # C53, 14a, 555-0100
MEASURED = re.compile(rf"[.,%]|{amounts.CURRENCY}")  # what a code does not have
VERSION_SHAPES = {"0.9", "0.99", "9.0", "9.9", "9.99"}
# Units that change what the digits mean: 5%, 5K, 5 million
SCALING_UNIT = re.compile(r"[%‰]|\b(?:[kKMG]|[mb]n?|thousand|[a-z]+illion|CR)\Z")
# Where these currencies are used, 1.200 may be 1200.
POINT_FOR_THOUSANDS = re.compile(r"€|EUR|kr|R\$|₺|₫|zł|Kč|Ft")
PLURAL = re.compile(r"(?<=[a-z]{2})s\Z")  # "years" and "lbs", but not "ms"
FOOTNOTE_ENDINGS = ("*", "†", "‡", "]")


def number_format(column: ColumnProfile, file_marks: set[str]) -> ColumnFormat:
    """Return the format of a column of numbers. `file_marks` are the file's decimal marks."""
    if holds_identifiers(column):
        return ColumnFormat()
    decimal_mark, notes = choose_decimal_mark(column, file_marks)
    unit = common_unit(column)
    fitting = {
        shape for shape, amount in column.numbers.items() if fits(amount, decimal_mark, unit)
    }
    odd = set(column.shapes) - fitting

    # Amounts in two units, as 500g and 1kg are, cannot be compared. So none becomes a number.
    if odd and (odd & set(column.numbers) or holds_codes(column, odd)):
        line, cell = column.first_cell(odd)
        note = (
            f"kept as text, since line {line} has {shorten(cell, 40)!r}. "
            "It is sorted and compared as text, not by size"
        )
        return ColumnFormat(notes=(note,))
    if holds_versions(column):
        return ColumnFormat(notes=("kept as text, since it has both 1.1 and 1.10, or the like",))

    has_flags = not unit and any(column.numbers[shape].unit for shape in fitting)
    if has_flags or any(shape.endswith(FOOTNOTE_ENDINGS) for shape in fitting):
        notes.append("flags and footnote marks were dropped")
    if set(column.shapes) == {"99999"} and re.search(r"(?i)\b(?:date|day)\b", column.name):
        notes.append("kept as numbers. If they are Excel's dates, format them as dates")

    convert = amounts.converter(fitting, decimal_mark)
    has_text = bool(odd or column.real_words)
    if convert and has_text:
        convert = only_for_shapes(fitting, convert)
    is_whole = all(re.fullmatch(r"-?\d+", shape) for shape in fitting)
    return ColumnFormat(
        sql_type="INTEGER" if is_whole else "REAL",
        unit=unit,
        convert=convert,
        missing_marks=column.missing_marks,
        text_among="numbers" if has_text else None,
        notes=tuple(notes),
    )


def only_for_shapes(shapes: set[str], convert: Callable[[str], str]) -> Callable[[str], str]:
    """Return a function that converts the cells of these shapes, and leaves the others alone."""
    return lambda cell: convert(cell) if shape_of(cell) in shapes else cell


def holds_identifiers(column: ColumnProfile) -> bool:
    """Return whether the numbers are postcodes, telephone numbers or the like."""
    if any(SIGN_OR_DECIMALS.search(shape) for shape in column.numbers):
        return False
    return any(IDENTIFIER.fullmatch(shape) for shape in column.numbers)


def holds_codes(column: ColumnProfile, odd: set[str]) -> bool:
    """Return whether the numbers are whole, and the odd cells are codes or too many to be typos."""
    if any(MEASURED.search(shape) for shape in column.numbers):
        return False
    with_letters = column.count(shape for shape in odd if LETTER.search(shape))
    is_common = with_letters > max(2, column.shapes.total() / 10)
    return is_common or any(CODE.fullmatch(shape) for shape in odd)


def holds_versions(column: ColumnProfile) -> bool:
    """Return whether the column has a pair such as 1.1 and 1.10, which as numbers are equal."""
    if not {"9.9", "9.99"} <= set(column.shapes) <= VERSION_SHAPES:
        return False
    cells = {row[column.index].strip() for _, row in column.body.first_rows}
    return any(cell.endswith(".1") and cell + "0" in cells for cell in cells)


def best_decimal_marks(column: ColumnProfile) -> set[str]:
    """Return the decimal mark that fits the most cells, or both marks if they fit equally."""
    fitting_cells: Counter[str] = Counter()
    for shape, amount in column.numbers.items():
        for mark in amount.decimal_marks:
            fitting_cells[mark] += column.shapes[shape]
    most = max(fitting_cells.values())
    return {mark for mark, count in fitting_cells.items() if count == most}


def choose_decimal_mark(column: ColumnProfile, file_marks: set[str]) -> tuple[str, list[str]]:
    """Return a column's decimal mark, and a note if that is a guess.

    Raise InputError if 1.250 could just as well be 1250.
    """
    marks = best_decimal_marks(column)
    ambiguous = [shape for shape, amount in column.numbers.items() if amount.is_ambiguous]
    if len(marks) == 1:
        return marks.pop(), []
    if not ambiguous:
        return ".", []
    if len(file_marks) == 1:
        return next(iter(file_marks)), []

    separator = column.body.sheet.separator
    is_continental = separator == ";" or any(
        "." in shape and POINT_FOR_THOUSANDS.search(shape) for shape in ambiguous
    )
    if separator == "," and not is_continental:
        return ".", []

    line, cell = column.first_cell(ambiguous)
    if is_continental and not is_whole_with_points(column):
        raise column.error(
            line,
            f"its numbers, such as {shorten(cell, 40)!r}, are ambiguous. Save them with no "
            "thousands separator, and with two or four decimals if they have any.",
        )
    mark = "," if is_continental else "."
    number = amounts.plain(cell, mark)
    meaning = f"{number}, a decimal number" if "." in number else number
    note = (
        f"{shorten(cell, 40)!r} on line {line} is read as {meaning}. "
        "If that is wrong, save the numbers with no thousands separator"
    )
    return mark, [note]


def is_whole_with_points(column: ColumnProfile) -> bool:
    """Return whether the numbers are like 233 and 1.070: whole, with a point from 1000 upward."""
    digits = [amount.digits for amount in column.numbers.values()]
    has_small_number = any(re.fullmatch(r"\d{1,3}", number) for number in digits)
    return has_small_number and all(re.fullmatch(r"\d{1,3}(\.\d{3})?", number) for number in digits)


def common_unit(column: ColumnProfile) -> str:
    """Return the column's most common unit, or "" if it has none."""
    units: Counter[str] = Counter()
    for shape, amount in column.numbers.items():
        units[amount.unit] += column.shapes[shape]
    if len(units) == 1:
        return next(iter(units))
    # Beside other numbers, the "p" of "12.3 p" is a flag and not a unit.
    named = [unit for unit, _ in units.most_common() if unit and not amounts.FLAG.fullmatch(unit)]
    if not named:
        return ""
    unit = named[0]
    if SCALING_UNIT.search(unit) and units[""] > units[unit]:
        return ""  # one 5K among bare numbers is the odd cell
    return unit


def fits(amount: Amount, decimal_mark: str, unit: str) -> bool:
    """Return whether an amount is written with the column's decimal mark and unit."""
    if decimal_mark not in amount.decimal_marks:
        return False
    if not amount.unit:
        # A number may leave out its unit, unless that unit changes what the digits mean.
        return amount.digits == "0" or not SCALING_UNIT.search(unit)
    if not unit and amounts.FLAG.fullmatch(amount.unit):
        return True
    return PLURAL.sub("", amount.unit) == PLURAL.sub("", unit)
